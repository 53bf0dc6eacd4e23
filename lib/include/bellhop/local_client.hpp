#pragma once

#include <bellhop/client_options.hpp>
#include <bellhop/detail/client_operations.hpp>
#include <bellhop/registry.hpp>
#include <bellhop/server_options.hpp>
#include <bellhop/typed_stream.hpp>

#include <functional>
#include <memory>
#include <string>

// Calls to a registry's handlers with no socket between, as in a unit test. Use these classes on
// the executor that the handlers run on, and destroy them before its context.

namespace bellhop {

namespace rpc {
class LocalConnection;
struct LocalCallState;
}  // namespace rpc

/// The caller's end of one call from a `LocalClient`, unary or streaming. Dropping it cancels the
/// call. Each operation throws the call's error, if it has failed.
class LocalCall {
 public:
  static constexpr bool is_tied_to_executor = true;

  /// An empty call, which can only be assigned to.
  LocalCall() noexcept;
  LocalCall(LocalCall&&) noexcept;
  LocalCall& operator=(LocalCall&& other) noexcept;
  ~LocalCall();

  asio::any_io_executor get_executor() const;

  /// Completes once the handler has opened the stream.
  asio::awaitable<void> wait_for_start();
  /// The result that the handler opened the stream with.
  const json::value& start_result() const;
  /// Whether the handler accepts `write`, once the stream is open.
  bool takes_input() const;

  /// Completes once `read` would not have to wait.
  asio::awaitable<void> wait_for_output();
  /// The next piece of output, or nothing at its end.
  asio::awaitable<std::optional<Chunk>> read();

  /// Waits while the handler is not reading. Throws `closed` if the call has succeeded.
  asio::awaitable<void> write(std::string channel, std::string bytes);
  /// Tells the handler that no input follows the writes that have begun.
  void end();

  /// Gives the call's result, as a `json::value`, a described struct or a `Reply`. It discards any
  /// output that is left. Call it once.
  template <class Result = json::value>
  asio::awaitable<Result> wait() {
    if constexpr (std::is_void_v<Result>) {
      co_await wait_for_reply();
    } else {
      Reply reply = co_await wait_for_reply();
      co_return detail::ReplyAs<Result>()(std::move(reply));
    }
  }

  /// Whether the response had a body, even an empty one.
  bool has_body() const;

  /// The work that the handler gave to `Call::after_reply` runs when this object is destroyed. A
  /// caller that passes the result on can take the work instead, to run it later. It may be empty.
  std::function<void()> take_after_reply();

  void cancel() noexcept;

  BELLHOP_TOKEN_OVERLOAD(wait_for_start)
  BELLHOP_TOKEN_OVERLOAD(wait_for_output)
  BELLHOP_TOKEN_OVERLOAD(read)
  BELLHOP_TOKEN_OVERLOAD(write)
  template <class Result = json::value, detail::Token Token>
  auto wait(Token&& token) {
    return detail::launch<detail::RunOn::objects_executor>(get_executor(), wait<Result>(),
                                                           std::forward<Token>(token));
  }

  // For the library's own use.
  explicit LocalCall(std::shared_ptr<rpc::LocalCallState> state) noexcept;

 private:
  asio::awaitable<Reply> wait_for_reply();

  std::shared_ptr<rpc::LocalCallState> state_;
};

/// Calls the handlers of a `Registry` directly. The limits, deadlines, interceptors and checks on
/// params are those of a `Server`. A call that meets a limit fails with `busy` and is not repeated.
class LocalClient {
  using Kind = detail::RequestKind;

 public:
  static constexpr bool is_tied_to_executor = true;

  /// Handlers run on `executor`, which must run one at a time. They see `peer` as their caller.
  LocalClient(const asio::any_io_executor& executor, Registry registry,
              const ServerOptions& options = ServerOptions(), Peer peer = local_peer());

  asio::any_io_executor get_executor() const;
  const ServerInfo& server() const;

  /// Throws as a call would, if there is no such method, or it needs authentication first.
  bool is_stream(std::string_view method) const;

  /// Starts a method of either kind by its name. The handler runs until it first has to wait.
  LocalCall start(std::string method, json::value params = json::object(),
                  CallOptions options = CallOptions()) const;

  /// Calls a unary method by its descriptor.
  template <class Params, class Result, detail::ParamsFor<Params> Given = detail::NoFields>
  asio::awaitable<Result> call(const Method<Params, Result>& method, Given&& params = Given(),
                               CallOptions options = CallOptions()) const {
    return finish<Result>(
        start_later(Kind::unary, method.name, std::forward<Given>(params), std::move(options)));
  }

  /// Calls a unary method by its name.
  template <class Result = json::value, detail::CallParams Given = json::object>
  asio::awaitable<Result> call(std::string_view method, Given&& params = Given(),
                               CallOptions options = CallOptions()) const {
    return finish<Result>(
        start_later(Kind::unary, method, std::forward<Given>(params), std::move(options)));
  }

  /// Calls a streaming method, and completes once the handler has opened the stream.
  template <class Params, class Result, class Start,
            detail::ParamsFor<Params> Given = detail::NoFields>
  auto open(const StreamMethod<Params, Result, Start>& method, Given&& params = Given(),
            CallOptions options = CallOptions()) const {
    return opened<TypedStream<Result, Start, LocalCall>>(
        start_later(Kind::stream, method.name, std::forward<Given>(params), std::move(options)));
  }

  template <class Params, class Result, class Output, class Input,
            detail::ParamsFor<Params> Given = detail::NoFields>
  auto open(const MessageMethod<Params, Result, Output, Input>& method, Given&& params = Given(),
            CallOptions options = CallOptions()) const {
    return opened<ClientMessageStream<Result, Output, Input, LocalCall>>(
        start_later(Kind::stream, method.name, std::forward<Given>(params), std::move(options)),
        std::string(method.channel));
  }

  template <detail::CallParams Given = json::object>
  asio::awaitable<LocalCall> open(std::string_view method, Given&& params = Given(),
                                  CallOptions options = CallOptions()) const {
    return opened<LocalCall>(
        start_later(Kind::stream, method, std::forward<Given>(params), std::move(options)));
  }

  // The params may be left out before the options.
  template <class... Wanted, class Target>
  auto call(const Target& method, CallOptions options) const {
    return call<Wanted...>(method, detail::NoFields(), std::move(options));
  }
  template <class Target>
  auto open(const Target& method, CallOptions options) const {
    return open(method, detail::NoFields(), std::move(options));
  }

  template <class... Wanted, class... Arguments>
    requires detail::EndsWithToken<Arguments...>
  auto call(Arguments&&... arguments) const {
    return detail::launch_with_last<detail::RunOn::objects_executor>(
        get_executor(),
        [this](auto&&... rest) {
          return this->template call<Wanted...>(static_cast<decltype(rest)>(rest)...);
        },
        std::forward<Arguments>(arguments)...);
  }
  BELLHOP_TOKEN_OVERLOAD(open, const)

  // For the library's own use.
  explicit LocalClient(std::shared_ptr<rpc::LocalConnection> connection) noexcept;

 private:
  /// Its `transport` is "local".
  static Peer local_peer();

  /// The call starts only when the result is awaited, as a `Client`'s does.
  template <class Given>
  asio::awaitable<LocalCall> start_later(Kind kind, std::string_view method, Given&& params,
                                         CallOptions options) const {
    detail::refuse_aggregate_temporary<Given>();
    return start_on(*this, kind, std::string(method), bellhop::to_json(params), std::move(options));
  }

  static asio::awaitable<LocalCall> start_on(LocalClient client, Kind kind, std::string method,
                                             json::value params, CallOptions options);

  template <class Result>
  static asio::awaitable<Result> finish(asio::awaitable<LocalCall> starting) {
    LocalCall call = co_await std::move(starting);
    co_return co_await call.wait<Result>();
  }

  template <class Handle, class... More>
  static asio::awaitable<Handle> opened(asio::awaitable<LocalCall> starting, More... more) {
    LocalCall call = co_await std::move(starting);
    co_await call.wait_for_start();
    co_return Handle(std::move(call), more...);
  }

  std::shared_ptr<rpc::LocalConnection> connection_;
};

}  // namespace bellhop
