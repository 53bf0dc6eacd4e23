#pragma once

#include <bellhop/address.hpp>
#include <bellhop/client_options.hpp>
#include <bellhop/client_stream.hpp>
#include <bellhop/codec.hpp>
#include <bellhop/detail/client_operations.hpp>
#include <bellhop/error.hpp>
#include <bellhop/method.hpp>
#include <bellhop/reply.hpp>
#include <bellhop/transport.hpp>
#include <bellhop/typed_stream.hpp>

#include <memory>
#include <string>

namespace bellhop {

/// A handle on one multiplexed connection to any Bellhop server.
///
/// It is cheap to copy, and any thread or executor may use it. It may outlive its `io_context`,
/// though no call may start while that is being destroyed.
///
/// Each operation takes an Asio completion token last, and is awaitable without one. Its signature
/// is `void(std::exception_ptr, Result)`, and it completes on its caller's executor. It fails with
/// an `Error`, or if it is cancelled between two steps, with Asio's `operation_aborted`.
///
/// A call that finds no connection dials once, and concurrent calls share that dial. A call is sent
/// again only if the server asks for that. The connection closes at `close()`, or when the last
/// handle and stream are dropped.
class Client {
  using Kind = detail::RequestKind;
  using Awaitable = asio::use_awaitable_t<>;

 public:
  using executor_type = asio::any_io_executor;

  /// An empty handle, on which every operation fails with `closed`.
  Client() noexcept;

  /// The connection's own work runs on a strand of `executor`. Nothing is dialled yet.
  Client(const executor_type& executor, const Address& address,
         const ConnectOptions& options = ConnectOptions());

  /// Uses a stream that is already connected, and starts the handshake at once. Only the first key
  /// is tried. There is nothing to dial again, so once that stream has ended, calls fail with
  /// `unreachable`.
  Client(const executor_type& executor, Transport transport,
         const ConnectOptions& options = ConnectOptions());

  /// The executor that it was made with. A handler that names no executor runs there.
  executor_type get_executor() const { return detail::executor_of(core_); }

  /// Completes once connected. Unlike a call, it keeps dialling, as a booting guest needs. After
  /// `ConnectOptions::timeout` it fails with `unreachable`, and at the deadline of `options` with
  /// `timeout`. If the server accepts none of its keys, it fails at once with `unauthenticated`.
  template <detail::Token Token = Awaitable>
  auto connect(CallOptions options = CallOptions(), Token&& token = Token()) const {
    return detail::async_call<void>(core_, {Kind::connect, std::string(), {}, std::move(options)},
                                    std::forward<Token>(token));
  }

  /// Calls a unary method by its descriptor. `call<Reply>` gives the response's body too.
  ///
  /// On terminal or partial cancellation, or at its deadline, the call completes at once and the
  /// server is told to stop. The handler may have run already.
  template <class Wanted = detail::Declared, class Params, class Result,
            detail::ParamsFor<Params> Given, detail::Token Token = Awaitable>
  auto call(const Method<Params, Result>& method, Given&& params,
            CallOptions options = CallOptions(), Token&& token = Token()) const {
    return detail::async_call<detail::WantedOr<Wanted, Result>>(
        core_,
        {Kind::unary, method, detail::encode_params(std::forward<Given>(params)),
         std::move(options)},
        std::forward<Token>(token));
  }

  /// Calls a unary method by its name. `params` is a JSON object, such as `bellhop::params` makes,
  /// or a described struct. `Result` is `json::value`, a described struct, or `Reply`.
  template <class Result = json::value, detail::CallParams Params, detail::Token Token = Awaitable>
  auto call(std::string method, Params&& params, CallOptions options = CallOptions(),
            Token&& token = Token()) const {
    return detail::async_call<Result>(
        core_,
        {Kind::unary, std::move(method), detail::encode_params(std::forward<Params>(params)),
         std::move(options)},
        std::forward<Token>(token));
  }

  /// Calls a streaming method, and completes once the server has opened the stream. The result is a
  /// `TypedStream`, or for a `MessageMethod`, a `ClientMessageStream`. Cancelling it cancels the
  /// call.
  template <class Params, class Result, class Start, detail::ParamsFor<Params> Given,
            detail::Token Token = Awaitable>
  auto open(const StreamMethod<Params, Result, Start>& method, Given&& params,
            CallOptions options = CallOptions(), Token&& token = Token()) const {
    return detail::async_open<TypedStream<Result, Start>>(
        core_,
        {Kind::stream, method, detail::encode_params(std::forward<Given>(params)),
         std::move(options)},
        std::forward<Token>(token));
  }

  template <class Params, class Result, class Output, class Input, detail::ParamsFor<Params> Given,
            detail::Token Token = Awaitable>
  auto open(const MessageMethod<Params, Result, Output, Input>& method, Given&& params,
            CallOptions options = CallOptions(), Token&& token = Token()) const {
    return detail::async_open<ClientMessageStream<Result, Output, Input>>(
        core_,
        {Kind::stream, method, detail::encode_params(std::forward<Given>(params)),
         std::move(options)},
        std::forward<Token>(token), std::string(method.channel));
  }

  /// The same by name. The result is a `ClientStream`.
  template <detail::CallParams Params = json::object, detail::Token Token = Awaitable>
  auto open(std::string method, Params&& params, CallOptions options = CallOptions(),
            Token&& token = Token()) const {
    return detail::async_open<ClientStream>(
        core_,
        {Kind::stream, std::move(method), detail::encode_params(std::forward<Params>(params)),
         std::move(options)},
        std::forward<Token>(token));
  }

  /// Sends a request that gets no response, and completes once it is queued on a connection. The
  /// server cancels it, like any call, if the connection ends first.
  template <class Params, class Result, detail::ParamsFor<Params> Given,
            detail::Token Token = Awaitable>
  auto notify(const Method<Params, Result>& method, Given&& params,
              CallOptions options = CallOptions(), Token&& token = Token()) const {
    return notify(std::string(method.name), std::forward<Given>(params), std::move(options),
                  std::forward<Token>(token));
  }

  template <detail::CallParams Params = json::object, detail::Token Token = Awaitable>
  auto notify(std::string method, Params&& params, CallOptions options = CallOptions(),
              Token&& token = Token()) const {
    return detail::async_call<void>(
        core_,
        {Kind::one_way, std::move(method), detail::encode_params(std::forward<Params>(params)),
         std::move(options)},
        std::forward<Token>(token));
  }

  // The params and the options may each be left out, also before a token.
  template <detail::Token Token>
  auto connect(Token&& token) const {
    return connect(CallOptions(), std::forward<Token>(token));
  }
  BELLHOP_SHORT_FORMS(call)
  BELLHOP_SHORT_FORMS(open)
  BELLHOP_SHORT_FORMS(notify)

  /// A count that rises while bytes come from the server, or are known to reach it. It tells a slow
  /// connection from one that has stalled.
  std::uint64_t bytes_transferred() const;

  /// Closes the connection for good, for every copy of this handle. Pending and later calls fail
  /// with `closed`.
  void close() const;

 private:
  detail::CorePointer core_;
};

}  // namespace bellhop
