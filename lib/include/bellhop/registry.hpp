#pragma once

#include <bellhop/call.hpp>
#include <bellhop/detail/handler.hpp>
#include <bellhop/detail/options.hpp>
#include <bellhop/detail/shorter_first.hpp>
#include <bellhop/error.hpp>
#include <bellhop/message_stream.hpp>
#include <bellhop/method.hpp>

#include <chrono>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop {

namespace detail {

/// `MethodTraits` that own the name of their group.
struct TraitValues : MethodTraits {
  std::string group_name = {};
};

/// One entry of a `Registry`.
struct RegisteredMethod {
  std::string name;
  TraitValues traits;
  bool is_stream = false;
  ErasedHandler handler;
};

/// Wraps a handler that takes a `MessageStream&` in one that takes a `Stream&`.
template <class Params, class Result, class Messages, class Handler>
struct MessageHandler {
  Handler handler;
  std::string channel;

  asio::awaitable<Result> operator()(Params params, Stream& stream) {
    Messages messages(stream, channel);
    auto work = call_handler<Messages>(handler, params, messages);
    co_return co_await std::move(work);
  }
};

}  // namespace detail

/// The traits of a method that is added by name. `MethodTraits` explains each one.
class Traits : public detail::Options<detail::TraitValues> {
 public:
  Traits() = default;

  BELLHOP_SETTER(Traits, group(std::string name), values_.group_name = std::move(name))
  BELLHOP_SETTER(Traits, deadline(std::chrono::milliseconds time), values_.deadline = time)
  BELLHOP_SETTER(Traits, takes_body(), values_.takes_body = true)
  BELLHOP_SETTER(Traits, essential(), values_.essential = true)
  BELLHOP_SETTER(Traits, pre_auth(), values_.pre_auth = true)
  BELLHOP_SETTER(Traits, may_be_bare(), values_.may_be_bare = true)
  BELLHOP_SETTER(Traits, retry_when_busy(), values_.retry_when_busy = true)
};

/// The methods that a server offers, with their handlers. Every server adds `ping`, `hello` and
/// `auth`.
///
/// A handler takes its params and then a `Call&`, and may leave out either. It returns its result,
/// or an `awaitable` of that. It runs on the server's executor, so it must not block.
///
/// Adding a name twice throws `already_exists`.
class Registry {
 public:
  Registry() noexcept;

  template <class Params, class Result, class Handler>
  void add(const Method<Params, Result>& method, Handler handler) {
    insert(method.name, method.traits, false,
           detail::erase_handler<Call, detail::OrNoFields<Params>, Result>(std::move(handler)));
  }

  /// The handler takes a `Stream&` in place of the `Call&`.
  template <class Params, class Result, class Start, class Handler>
  void add(const StreamMethod<Params, Result, Start>& method, Handler handler) {
    insert(method.name, method.traits, true,
           detail::erase_handler<Stream, detail::OrNoFields<Params>, Result>(std::move(handler)));
  }

  /// The handler is a coroutine that takes a `MessageStream<Output, Input>&`. To write the lines of
  /// JSON by hand, it may take its params and a `Stream&`.
  template <class Params, class Result, class Output, class Input, class Handler>
  void add(const MessageMethod<Params, Result, Output, Input>& method, Handler handler) {
    using Given = detail::OrNoFields<Params>;
    using Messages = MessageStream<Output, Input>;
    const StreamMethod<Params, Result> bytes{method.name, method.traits};
    if constexpr (std::is_invocable_v<Handler&, Given, Messages&> ||
                  std::is_invocable_v<Handler&, Messages&>) {
      add(bytes, detail::MessageHandler<Given, Result, Messages, Handler>{
                     std::move(handler), std::string(method.channel)});
    } else {
      add(bytes, std::move(handler));
    }
  }

  /// Adds a unary method that has no descriptor. Its types are those of the handler.
  template <class Handler>
  void add(std::string_view name, Handler handler, const Traits& traits = Traits()) {
    insert({std::string(name), traits.values(), false, erase<Call>(std::move(handler))});
  }

  /// Adds a stream of bytes that has no descriptor.
  template <class Handler>
  void add_stream(std::string_view name, Handler handler, const Traits& traits = Traits()) {
    insert({std::string(name), traits.values(), true, erase<Stream>(std::move(handler))});
  }

  /// Runs `interceptor` before each handler, except for `ping`, `hello` and `auth`. Interceptors
  /// run in the order in which they were added, and what they return runs in reverse order.
  void intercept(ServerInterceptor interceptor);

  void remove_group(std::string_view group);

  /// In alphabetical order.
  std::vector<std::string> names() const;

  // For the library's own use.
  const detail::RegisteredMethod* find(std::string_view name) const;
  const std::vector<ServerInterceptor>& interceptors() const { return interceptors_; }

 private:
  template <class Context, class Handler>
  static detail::ErasedHandler erase(Handler handler) {
    return detail::erase_handler<Context, detail::ParamsOf<Handler>, detail::AnyResult>(
        std::move(handler));
  }

  void insert(std::string_view name, const MethodTraits& traits, bool is_stream,
              detail::ErasedHandler handler);
  void insert(detail::RegisteredMethod method);

  std::map<std::string, detail::RegisteredMethod, detail::ShorterFirst> methods_;
  std::vector<ServerInterceptor> interceptors_;
};

}  // namespace bellhop
