#pragma once

#include <bellhop/client_options.hpp>
#include <bellhop/client_stream.hpp>
#include <bellhop/method.hpp>

/// Adds overloads to the member `name(method, params, options, token)` of `Client`, which leave out
/// the params, the options, or both.
// NOLINTBEGIN(*-macro-usage,*-macro-parentheses): a name cannot be a template argument.
#define BELLHOP_SHORT_FORMS(name)                                                                \
  template <class... Wanted, class M, detail::CallParams Params, detail::Token Token>            \
  auto name(M&& method, Params&& params, Token&& token) const {                                  \
    return name<Wanted...>(std::forward<M>(method), std::forward<Params>(params), CallOptions(), \
                           std::forward<Token>(token));                                          \
  }                                                                                              \
  template <class... Wanted, detail::NeedsNoParams M,                                            \
            detail::Token Token = asio::use_awaitable_t<>>                                       \
  auto name(M&& method, CallOptions options = CallOptions(), Token&& token = Token()) const {    \
    return name<Wanted...>(std::forward<M>(method), detail::NoFields(), std::move(options),      \
                           std::forward<Token>(token));                                          \
  }                                                                                              \
  template <class... Wanted, detail::NeedsNoParams M, detail::Token Token>                       \
  auto name(M&& method, Token&& token) const {                                                   \
    return name<Wanted...>(std::forward<M>(method), detail::NoFields(), CallOptions(),           \
                           std::forward<Token>(token));                                          \
  }
// NOLINTEND(*-macro-usage,*-macro-parentheses)

// Starts the operations of a `Client`.

namespace bellhop::detail {

enum class RequestKind : std::uint8_t {
  unary,
  one_way,
  stream,
  connect,  ///< Sends nothing, and keeps the client dialling until it has a connection.
};

/// What a caller asks a client for.
struct Request {
  RequestKind kind;
  std::string method = {};
  Params params = {};
  CallValues options = {};
};

template <class AnyMethod, class T>
Request request_for(RequestKind kind, const AnyMethod& method, T&& params, CallOptions&& options) {
  Request request{kind, std::string(method.name), encode_params(std::forward<T>(params)),
                  std::move(options).values()};
  request.options.default_deadline = method.traits.deadline;
  return request;
}

using CorePointer = std::shared_ptr<rpc::ClientCore>;

std::shared_ptr<rpc::ClientCall> make_call(Request&& request);
void submit(const CorePointer& core, std::shared_ptr<rpc::ClientCall> call, Completion<Reply> done,
            asio::cancellation_slot slot);

template <class Result, class Token>
auto async_call(const CorePointer& core, Request&& request, Token&& token) {
  const auto start = [](const auto& operation, const CorePointer& client, Request&& given) {
    submit(client, make_call(std::move(given)),
           operation.template completion<Reply>(ReplyAs<Result>()), operation.slot);
  };
  return initiate<Result>(std::forward<Token>(token), start, core, std::move(request));
}

/// Completes with a `Handle`, which is made of the `ClientStream` and then `more`.
template <class Handle, class Token, class... More>
auto async_open(const CorePointer& core, Request&& request, Token&& token, More... more) {
  const auto start = [](const auto& operation, const CorePointer& client, Request&& given,
                        const More&... rest) {
    auto call = make_call(std::move(given));
    // The handler owns the stream from the start, so that the call ends if it is never invoked.
    auto to_handle = [stream = ClientStream({client, call}), rest...](Reply&& reply) mutable {
      stream.set_started(std::move(reply).result);
      return Handle(std::move(stream), rest...);
    };
    submit(client, std::move(call), operation.template completion<Reply>(std::move(to_handle)),
           operation.slot);
  };
  return initiate<Handle>(std::forward<Token>(token), start, core, std::move(request),
                          std::move(more)...);
}

/// Stands for the result that a descriptor declares.
struct Declared {};

template <class Wanted, class Result>
using WantedOr = std::conditional_t<std::same_as<Wanted, Declared>, Result, Wanted>;

template <class T>
concept Descriptor =
    is_instance<Method, T> || is_instance<StreamMethod, T> || is_instance<MessageMethod, T>;

/// A method's name, or a descriptor that declares no params.
template <class T>
concept NeedsNoParams =
    std::convertible_to<T, std::string> ||
    (Descriptor<std::decay_t<T>> && std::is_void_v<boost::mp11::mp_first<std::decay_t<T>>>);

}  // namespace bellhop::detail
