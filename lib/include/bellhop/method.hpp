#pragma once

#include <chrono>
#include <optional>
#include <string_view>

/// Descriptors, which declare a method once for both the server and its clients:
///
///     inline constexpr bellhop::Method<Greet, Greeting> greet{"x.greet"};
///
/// Each type is one that <bellhop/codec.hpp> maps to a JSON object, or `void` for none.

namespace bellhop {

/// How the server treats a method before its handler runs.
struct MethodTraits {
  /// `Registry::remove_group` removes all methods that have this name.
  std::string_view group = {};
  /// The deadline of a call that names none; zero is no deadline. The default is 30 s for a unary
  /// method, and none for a stream.
  std::optional<std::chrono::milliseconds> deadline = {};
  /// A request may have a body.
  bool takes_body = false;
  /// It runs even when other calls get `busy`. Use it only for a method that answers at once.
  bool essential = false;
  /// A peer may call it before it has authenticated.
  bool pre_auth = false;
  /// For a stream with one channel and no input: a caller that gives no `window` gets the bytes as
  /// raw frames, and the connection carries nothing else meanwhile.
  bool may_be_bare = false;
  /// The call is safe to repeat if `Call::reserve` throws before a stream has started. The caller
  /// is then told to wait and send it again.
  bool retry_when_busy = false;
};

/// A unary method: one request and one response.
template <class Params = void, class Result = void>
struct Method {
  std::string_view name;
  MethodTraits traits = {};
};

/// A method that streams bytes. It opens with a `Start`, and ends with a `Result`.
template <class Params = void, class Result = void, class Start = void>
struct StreamMethod {
  std::string_view name;
  MethodTraits traits = {};
};

/// A method that streams typed messages: each `Output` to the caller, and each `Input` from it.
/// On the wire, a message is one line of JSON on `channel`.
template <class Params, class Result, class Output, class Input = void>
struct MessageMethod {
  std::string_view name;
  MethodTraits traits = {};
  std::string_view channel = "messages";
};

}  // namespace bellhop
