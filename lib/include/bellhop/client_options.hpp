#pragma once

#include <bellhop/detail/options.hpp>
#include <bellhop/interceptor.hpp>
#include <bellhop/keys.hpp>
#include <bellhop/namespaces.hpp>
#include <bellhop/trace.hpp>

#include <boost/json/value.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// These are classes with setters, because g++ 12 miscompiles an aggregate beside `co_await`.

namespace bellhop {

namespace detail {

struct CallValues {
  CallValues() noexcept {}  // NOLINT(*-use-equals-default): that would have it zeroed first.

  std::optional<std::chrono::milliseconds> deadline;
  std::optional<std::string> body;
  std::function<void(const json::object& params)> progress;
  std::shared_ptr<const Metadata> metadata;  ///< Null if there is none.
  std::size_t window = 1 << 20;
  /// The deadline that the method's descriptor declares. It is not sent.
  std::optional<std::chrono::milliseconds> default_deadline;
  bool deadline_restarts = false;
};

struct ConnectValues {
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  std::optional<std::chrono::milliseconds> call_deadline;
  std::chrono::milliseconds keepalive = std::chrono::seconds(30);
  std::size_t max_calls = 16'384;
  std::size_t max_unsent_bytes = 64 << 20;
  std::vector<std::shared_ptr<Signer>> signers = {};
  std::function<bool(std::string_view method)> needs_key = {};
  std::vector<ClientInterceptor> interceptors = {};
  Trace trace = {};
  std::function<std::string()> explain_loss = {};
  bool waits_when_busy = true;
};

}  // namespace detail

/// The options of one call.
class CallOptions : public detail::Options<detail::CallValues> {
 public:
  using Duration = std::chrono::milliseconds;
  using Progress = std::function<void(const json::object& params)>;

  CallOptions() noexcept;

  /// Counts from the start of the call, including a wait for the connection; zero is none. It
  /// replaces the method's default and `ConnectOptions::call_deadline`.
  BELLHOP_SETTER(CallOptions, deadline(Duration time), values_.deadline = time)

  /// The deadline counts afresh each time that the call is sent. A wait for the connection or for a
  /// busy server then takes none of the handler's time.
  BELLHOP_SETTER(CallOptions, deadline_restarts(), values_.deadline_restarts = true)

  /// Raw bytes that travel beside the params: at most 4 MiB.
  BELLHOP_SETTER(CallOptions, body(std::string bytes), values_.body = std::move(bytes))

  /// Sets one entry of the metadata, which the handler reads with `Call::metadata`.
  BELLHOP_SETTER(CallOptions, metadata(std::string name, std::string value),
                 set_metadata(std::move(name), std::move(value)))

  /// Called on the caller's executor for each progress event, though some may be dropped. If that
  /// executor runs one handler at a time, no event follows the call's result or a stream's
  /// `cancel`.
  BELLHOP_SETTER(CallOptions, progress(detail::Callback<Progress> callback),
                 values_.progress = callback.take())

  /// How many bytes of a stream may wait unread.
  BELLHOP_SETTER(CallOptions, window(std::size_t bytes),
                 detail::require(bytes > 0, "a stream's window must be positive"),
                 values_.window = bytes)

 private:
  void set_metadata(std::string name, std::string value);
};

/// The options of a client and its connections.
class ConnectOptions : public detail::Options<detail::ConnectValues> {
 public:
  using Duration = std::chrono::milliseconds;
  using MethodFilter = std::function<bool(std::string_view method)>;
  using Explanation = std::function<std::string()>;

  ConnectOptions() noexcept;

  /// Adds a key to authenticate with, if the server asks for one. Several are tried in turn.
  BELLHOP_SETTER(ConnectOptions, key(const PrivateKey& key),
                 values_.signers.push_back(std::make_shared<PrivateKey>(key)))
  BELLHOP_SETTER(ConnectOptions, key(std::shared_ptr<Signer> signer),
                 detail::require(signer != nullptr, "the signer is null"),
                 values_.signers.push_back(std::move(signer)))

  /// Names the methods that are known to need authentication. If the server asks for a key and the
  /// client has none, a call to one of them fails without being sent. Any other call is sent, and
  /// if it is refused, the server hangs up.
  BELLHOP_SETTER(ConnectOptions, needs_key(detail::Callback<MethodFilter> filter),
                 values_.needs_key = filter.take())

  /// How long anything waits for a connection; zero is for ever.
  BELLHOP_SETTER(ConnectOptions, timeout(Duration time), values_.timeout = time)

  /// The deadline of a unary call that names none; zero is none. Without it, the server applies the
  /// method's default, and the client gives up after 30 s in case the server does not.
  BELLHOP_SETTER(ConnectOptions, call_deadline(Duration time), values_.call_deadline = time)

  /// How long either side may be silent before the other closes the connection. The client pings
  /// after a third of it. Throws `invalid_params` unless it is positive.
  BELLHOP_SETTER(ConnectOptions, keepalive(Duration time),
                 detail::require(time.count() > 0, "the keepalive must be positive"),
                 values_.keepalive = time)

  /// With this many calls in flight or waiting to be sent, a new one fails with `busy`.
  BELLHOP_SETTER(ConnectOptions, max_calls(std::size_t count), values_.max_calls = count)

  /// With this many bytes of requests waiting to be sent, a new one fails with `busy`.
  BELLHOP_SETTER(ConnectOptions, max_unsent_bytes(std::size_t bytes),
                 values_.max_unsent_bytes = bytes)

  /// By default, a call that the server refuses for lack of room is sent again until its deadline,
  /// or if it has none, for `timeout`. With false, it fails at once.
  BELLHOP_SETTER(ConnectOptions, wait_when_busy(bool wait), values_.waits_when_busy = wait)

  /// Adds an interceptor. It runs on the thread that starts each call, so it may run on several
  /// threads at once. The function that it returns runs on the connection's strand.
  BELLHOP_SETTER(ConnectOptions, intercept(detail::Callback<ClientInterceptor> interceptor),
                 add_interceptor(interceptor.take()))

  /// Called on the connection's strand for each message that is queued or read. Exceptions from it
  /// are ignored.
  BELLHOP_SETTER(ConnectOptions, trace(detail::Callback<Trace> callback),
                 values_.trace = callback.take())

  /// Gives text to add to the message of a call that fails with `disconnected` or `unreachable`,
  /// such as what the server last logged. It runs on the connection's strand, and must not throw.
  BELLHOP_SETTER(ConnectOptions, explain_loss(detail::Callback<Explanation> callback),
                 values_.explain_loss = callback.take())

 private:
  void add_interceptor(ClientInterceptor interceptor);
};

}  // namespace bellhop
