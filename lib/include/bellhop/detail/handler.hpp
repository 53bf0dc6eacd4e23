#pragma once

#include <bellhop/call.hpp>
#include <bellhop/codec.hpp>
#include <bellhop/detail/flat_json.hpp>
#include <bellhop/detail/write_fields.hpp>

#include <boost/asio/awaitable.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

// Turns a handler of any accepted shape into one that takes JSON and answers through its call.

namespace bellhop::detail {

/// Params that are not yet decoded: a tree, or if that is null, the text of a flat object.
struct ParamsRef {
  const json::value* tree;
  std::string_view flat_text;

  template <class T>
  T decode() const {
    return tree != nullptr ? from_params<T>(*tree) : decode_flat<T>(flat_text, DecodeMode::params);
  }
};

/// A result that is not yet JSON.
struct ResultRef {
  template <class T>
  explicit ResultRef(const T& result) : value(result) {
    if constexpr (Struct<T> && has_json_form<Direction::to_json, T>()) fields.emplace(result);
  }

  ValueRef value;
  std::optional<FieldsRef> fields;  ///< Of a struct, which can be written with no tree.
};

/// A call, with the operation that only the framework uses: sending the result.
class Responder : public Stream {
 public:
  virtual void reply(const ResultRef& result) = 0;

 protected:
  Responder() = default;
  ~Responder() = default;
};

using ErasedHandler = std::function<void(Responder& call, const ParamsRef& params)>;

template <class T>
concept CallReference = std::same_as<T, Call&> || std::same_as<T, Stream&>;

template <class Function>
struct Shape;

template <class Result, class... Rest>
struct Shape<std::function<Result(Rest...)>> {
  using Params = NoFields;
};

template <class Result, class First, class... Rest>
  requires(!CallReference<First>)
struct Shape<std::function<Result(First, Rest...)>> {
  using Params = std::remove_cvref_t<First>;
};

/// The params of a handler that is added by name: the type of its first parameter.
template <class Handler>
using ParamsOf = Shape<decltype(std::function(std::declval<Handler>()))>::Params;

/// Passes the handler those of `params` and `context` that it takes. `Context` is `Call`, `Stream`
/// or a `MessageStream`.
template <class Context, class Handler, class Params>
auto call_handler(Handler& handler, Params& params, Context& context) {
  if constexpr (std::is_invocable_v<Handler&, Params, Context&>) {
    return handler(std::move(params), context);
  } else if constexpr (std::is_invocable_v<Handler&, Params>) {
    return handler(std::move(params));
  } else if constexpr (std::is_invocable_v<Handler&, Context&>) {
    return handler(context);
  } else {
    static_assert(std::is_invocable_v<Handler&>,
                  "a handler takes its method's params, then a Call& (for a stream, a Stream& or a "
                  "MessageStream&)");
    return handler();
  }
}

template <class T>
concept Awaitable = is_instance<asio::awaitable, T>;

/// Stands for the declared result of a method that is added by name.
struct AnyResult {};

template <class Declared, class Result>
void reply(Responder& call, const Result& result) {
  static_assert(Object<Result>, "a result is a described struct or a JSON object");
  static_assert(std::same_as<Declared, AnyResult> || std::same_as<Result, OrNoFields<Declared>>,
                "the handler does not return the result that its method declares");
  call.reply(ResultRef(result));
}

/// The frame keeps `params` alive, so the handler may take them by reference. With a plain
/// `Handler&` in the frame, g++ 16 crashes in a unity build if `Params` is in an unnamed namespace.
template <class Context, class Declared, class Handler, class Params>
asio::awaitable<void> await_handler(std::reference_wrapper<Handler> handler, Params params,
                                    Responder& call) {
  auto work = detail::call_handler<Context>(handler.get(), params, call);
  if constexpr (std::is_void_v<typename decltype(work)::value_type>) {
    co_await std::move(work);
    detail::reply<Declared>(call, NoFields());
  } else {
    const auto result = co_await std::move(work);
    detail::reply<Declared>(call, result);
  }
}

template <class Context, class Params, class Declared, class Handler>
ErasedHandler erase_handler(Handler handler) {
  static_assert(Object<Params>, "params are a described struct or a JSON object");

  // It is shared because `std::function` needs a copyable target, and a handler need not be one.
  return [handler = std::make_shared<Handler>(std::move(handler))](Responder& call,
                                                                   const ParamsRef& given) {
    auto params = given.decode<Params>();
    using Result = decltype(detail::call_handler<Context>(*handler, params, call));
    if constexpr (Awaitable<Result>) {
      call.spawn(
          detail::await_handler<Context, Declared>(std::ref(*handler), std::move(params), call));
    } else if constexpr (std::is_void_v<Result>) {
      detail::call_handler<Context>(*handler, params, call);
      detail::reply<Declared>(call, NoFields());
    } else {
      detail::reply<Declared>(call, detail::call_handler<Context>(*handler, params, call));
    }
  };
}

}  // namespace bellhop::detail
