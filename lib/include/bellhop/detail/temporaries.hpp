#pragma once

#include <type_traits>

// In an expression that holds a `co_await`, g++ 12 destroys a temporary aggregate or closure twice.
// A function cannot tell whether it is called in such an expression. So on that compiler, the
// functions that start or configure a call refuse every such argument.
//
// `Argument` is the type that a forwarding reference deduces.

namespace bellhop::detail {

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
template <class Argument>
inline constexpr bool may_be_miscompiled = !std::is_trivially_destructible_v<Argument>;
#else
template <class Argument>
inline constexpr bool may_be_miscompiled = false;
#endif

/// JSON that was made from an aggregate temporary. That is harmless in itself, so it is refused
/// only if it goes straight into a call, where there is likely to be a `co_await`.
template <class Json>
class MadeFromTemporary : public Json {
 public:
  explicit MadeFromTemporary(Json json) : Json(static_cast<Json&&>(json)) {}
  using Json::operator=;
};

template <class Argument>
inline constexpr bool is_unsafe_temporary =
    may_be_miscompiled<Argument> && std::is_aggregate_v<Argument>;

template <class Json>
inline constexpr bool is_unsafe_temporary<MadeFromTemporary<Json>> = true;

/// The return type of a function that makes `Json` from `Arguments`.
template <class Json, class... Arguments>
using MadeFrom =
    std::conditional_t<(is_unsafe_temporary<Arguments> || ...), MadeFromTemporary<Json>, Json>;

template <class Argument>
constexpr void refuse_aggregate_temporary() {
  static_assert(!is_unsafe_temporary<Argument>,
                "g++ 12 miscompiles an aggregate temporary beside co_await: give it a name first");
}

/// `Function` is the `std::function` that the argument is for. A temporary of that type is safe.
template <class Argument, class Function>
constexpr void refuse_closure_temporary() {
  static_assert(!may_be_miscompiled<Argument> || std::is_same_v<Argument, Function>,
                "g++ 12 miscompiles a lambda that captures by value beside co_await: give it a "
                "name first");
}

}  // namespace bellhop::detail
