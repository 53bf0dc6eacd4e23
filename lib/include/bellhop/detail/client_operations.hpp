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

/// A call that is yet to be submitted. It is a pointer, since Asio moves it several times.
class NewCall {
 public:
  NewCall(RequestKind kind, std::string&& method, Params&& params, CallOptions&& options);

  template <class AnyMethod>
  NewCall(RequestKind kind, const AnyMethod& method, Params&& params, CallOptions&& options)
      : NewCall(kind, std::string(method.name), std::move(params), std::move(options)) {
    set_default_deadline(method.traits.deadline);
  }

  /// Makes another call with the same request, as a `deferred` operation does each time it starts.
  NewCall(const NewCall& other);
  NewCall(NewCall&&) noexcept = default;
  NewCall& operator=(const NewCall&) = delete;
  NewCall& operator=(NewCall&&) = delete;
  ~NewCall() = default;

  std::shared_ptr<rpc::ClientCall> take() { return std::move(call_); }

 private:
  void set_default_deadline(std::optional<std::chrono::milliseconds> deadline);

  std::shared_ptr<rpc::ClientCall> call_;
};

using CorePointer = std::shared_ptr<rpc::ClientCore>;

void submit(const CorePointer& core, std::shared_ptr<rpc::ClientCall> call,
            Completion<RawReply> done, asio::cancellation_slot slot);

template <class Result, class Token>
auto async_call(const CorePointer& core, NewCall&& call, Token&& token) {
  const auto start = [](const auto& operation, const CorePointer& client, NewCall given) {
    submit(client, given.take(), operation.template completion<RawReply>(ReplyAs<Result>()),
           operation.slot);
  };
  return initiate<Result>(std::forward<Token>(token), start, core, std::move(call));
}

/// Completes with a `Handle`, which is made of the `ClientStream` and then `more`.
template <class Handle, class Token, class... More>
auto async_open(const CorePointer& core, NewCall&& call, Token&& token, More... more) {
  const auto start = [](const auto& operation, const CorePointer& client, NewCall given,
                        const More&... rest) {
    std::shared_ptr<rpc::ClientCall> opening = given.take();
    // The handler owns the stream from the start, so that the call ends if it is never invoked.
    auto to_handle = [stream = ClientStream({client, opening}), rest...](RawReply&& reply) mutable {
      stream.set_started(std::get<Reply>(std::move(reply)).result);
      return Handle(std::move(stream), rest...);
    };
    submit(client, std::move(opening),
           operation.template completion<RawReply>(std::move(to_handle)), operation.slot);
  };
  return initiate<Handle>(std::forward<Token>(token), start, core, std::move(call),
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
