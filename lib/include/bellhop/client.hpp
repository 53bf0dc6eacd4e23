#pragma once

#include <bellhop/address.hpp>
#include <bellhop/client_options.hpp>
#include <bellhop/client_stream.hpp>
#include <bellhop/codec.hpp>
#include <bellhop/detail/completion.hpp>
#include <bellhop/detail/params.hpp>
#include <bellhop/error.hpp>
#include <bellhop/reply.hpp>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <memory>
#include <string>

namespace bellhop {

namespace detail {

template <class T>
concept CallParams = Object<std::remove_cvref_t<T>>;

template <class T>
concept CallToken = !CallParams<T> && !std::same_as<std::remove_cvref_t<T>, CallOptions>;

template <class Result>
struct ReplyAs {
  Result operator()(Reply&& reply) const {  // NOLINT(*-param-not-moved): a struct is decoded.
    if constexpr (std::same_as<Result, Reply>) {
      return std::move(reply);
    } else if constexpr (std::same_as<Result, json::value>) {
      return std::move(reply.result);
    } else {
      return from_result<Result>(reply.result);
    }
  }
};

}  // namespace detail

/// A handle on one multiplexed connection to any Bellhop server.
///
/// It is cheap to copy, any thread or executor may use it, and it may outlive its `io_context`,
/// though no call may start while that is being destroyed. An operation resumes on its caller's
/// executor, and fails with an `Error`, or if cancelled between two steps, with Asio's own.
///
/// A call that finds no connection dials once, and concurrent calls share that dial. A call is
/// sent again only if the server asks for that. `close()`, or dropping the last handle and stream,
/// closes the connection.
class Client {
 public:
  /// An empty handle, on which every operation fails with `closed`.
  Client() noexcept;

  /// The connection's own work runs on a strand of `executor`. Nothing is dialled yet.
  Client(const asio::any_io_executor& executor, const Address& address,
         const ConnectOptions& options = ConnectOptions());

  /// Returns once connected. Unlike a call, it dials again and again, as a booting guest needs,
  /// until `ConnectOptions::timeout`; then it throws `unreachable` and names the step that failed.
  /// If the server admits none of its keys, it throws `unauthenticated` at once.
  asio::awaitable<void> connect() const;

  /// The same, and at the deadline of `options`, if that comes first, it throws `timeout`.
  asio::awaitable<void> connect(CallOptions options) const;

  /// Calls a unary method: an Asio operation with the signature `void(std::exception_ptr, Result)`.
  ///
  /// `params` is a JSON object, such as `bellhop::params` makes, or a described struct. `Result` is
  /// `json::value`, a described struct, or `Reply` to get the response's body too.
  ///
  /// On terminal or partial cancellation, or at its deadline, the call resumes at once and the
  /// server is told to stop. Whether it had already run is unknown.
  template <class Result = json::value, detail::CallParams Params,
            detail::CallToken Token = asio::use_awaitable_t<>>
  auto call(std::string method, Params&& params, CallOptions options,
            Token&& token = Token()) const {
    return asio::async_initiate<Token, void(std::exception_ptr, Result)>(
        Initiate<Result>(*this), token, std::move(method),
        detail::encode_params(std::forward<Params>(params)), std::move(options));
  }

  template <class Result = json::value, detail::CallParams Params,
            detail::CallToken Token = asio::use_awaitable_t<>>
  auto call(std::string method, Params&& params, Token&& token = Token()) const {
    return call<Result>(std::move(method), std::forward<Params>(params), CallOptions(),
                        std::forward<Token>(token));
  }

  template <class Result = json::value, detail::CallToken Token = asio::use_awaitable_t<>>
  auto call(std::string method, CallOptions options, Token&& token = Token()) const {
    return call<Result>(std::move(method), json::object(), std::move(options),
                        std::forward<Token>(token));
  }

  template <class Result = json::value, detail::CallToken Token = asio::use_awaitable_t<>>
  auto call(std::string method, Token&& token = Token()) const {
    return call<Result>(std::move(method), json::object(), CallOptions(),
                        std::forward<Token>(token));
  }

  /// Calls a streaming method, and returns once the server has opened the stream. Cancelling it
  /// cancels the call.
  template <detail::CallParams Params = json::object>
  asio::awaitable<ClientStream> open(std::string method, Params&& params = Params(),
                                     CallOptions options = CallOptions()) const {
    return open_stream(*this, std::move(method),
                       detail::encode_params(std::forward<Params>(params)), std::move(options));
  }

  /// Sends a one-way request, and returns once it is queued on a connection. Nothing tells whether
  /// it ran: the server cancels it, like any call, if the connection ends first.
  template <detail::CallParams Params = json::object>
  asio::awaitable<void> notify(std::string method, Params&& params = Params(),
                               CallOptions options = CallOptions()) const {
    return send_one_way(*this, std::move(method),
                        detail::encode_params(std::forward<Params>(params)), std::move(options));
  }

  /// A count that rises while bytes come from the server, or are known to reach it. It tells a slow
  /// connection from one that has stalled.
  std::uint64_t bytes_transferred() const;

  /// Hangs up for good, for every copy of this handle. Pending and later calls fail with `closed`.
  void close() const;

 private:
  template <class Result>
  class Initiate {
   public:
    explicit Initiate(const Client& client) : core_(client.core_) {}

    // For a token that needs a timer, as `cancel_after` does.
    using executor_type = asio::any_io_executor;
    executor_type get_executor() const { return fallback_executor(core_); }

    template <class Handler>
    void operator()(Handler&& handler, std::string method, detail::Params params,
                    CallOptions options) const {
      const auto slot = asio::get_associated_cancellation_slot(handler);
      auto done = detail::make_completion<Reply, detail::ReplyAs<Result>>(
          std::forward<Handler>(handler), [this] { return fallback_executor(core_); });
      start_call(core_, std::move(method), std::move(params), std::move(options), slot,
                 std::move(done));
    }

   private:
    std::shared_ptr<rpc::ClientCore> core_;
  };

  static asio::any_io_executor fallback_executor(const std::shared_ptr<rpc::ClientCore>& core);
  static void start_call(const std::shared_ptr<rpc::ClientCore>& core, std::string&& method,
                         detail::Params&& params, CallOptions&& options,
                         asio::cancellation_slot slot, detail::Completion<Reply> done);
  static asio::awaitable<ClientStream> open_stream(Client self, std::string method,
                                                   detail::Params params, CallOptions options);
  static asio::awaitable<void> send_one_way(const Client& self, std::string method,
                                            detail::Params params, CallOptions options);

  std::shared_ptr<rpc::ClientCore> core_;
};

}  // namespace bellhop
