#pragma once

#include <type_traits>

// In an expression that holds a `co_await`, g++ 12 destroys a temporary aggregate or closure twice.
// A function cannot tell whether it stands in one, so on that compiler these refuse every such
// argument. `Argument` is as a forwarding reference deduces it.
namespace bellhop::detail {

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
template <class Argument>
inline constexpr bool may_be_miscompiled = !std::is_trivially_destructible_v<Argument>;
#else
template <class Argument>
inline constexpr bool may_be_miscompiled = false;
#endif

template <class Argument>
constexpr void refuse_aggregate_temporary() {
  static_assert(!may_be_miscompiled<Argument> || !std::is_aggregate_v<Argument>,
                "g++ 12 miscompiles an aggregate temporary beside co_await: give it a name first");
}

/// `Function` is the `std::function` that it is for, which is safe.
template <class Argument, class Function>
constexpr void refuse_closure_temporary() {
  static_assert(!may_be_miscompiled<Argument> || std::is_same_v<Argument, Function>,
                "g++ 12 miscompiles a lambda that captures by value beside co_await: give it a "
                "name first");
}

}  // namespace bellhop::detail
