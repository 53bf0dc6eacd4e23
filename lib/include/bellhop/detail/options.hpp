#pragma once

#include <bellhop/detail/temporaries.hpp>

#include <concepts>
#include <functional>
#include <optional>
#include <utility>

/// Defines a chainable setter of the class `Self`, whose body is the last argument.
///
/// There are two overloads. On a variable it returns a reference. On a temporary it returns a
/// value, so that the result of a chain can be stored without dangling, and is not copied.
// NOLINTBEGIN(*-macro-usage,*-macro-parentheses): C++20 cannot deduce the category of `*this`.
#define BELLHOP_SETTER(Self, signature, ...) \
  Self & signature& {                        \
    __VA_ARGS__;                             \
    return static_cast<Self&>(*this);        \
  }                                          \
  Self signature&& {                         \
    __VA_ARGS__;                             \
    return static_cast<Self&&>(*this);       \
  }
// NOLINTEND(*-macro-usage,*-macro-parentheses)

namespace bellhop::detail {

/// The base of a class of options. It holds what the setters have stored.
template <class Values>
class Options {
 public:
  /// For the library's own use. `Values` is not part of the stable interface.
  const Values& values() const& { return values_; }
  Values&& values() && { return std::move(values_); }

 protected:
  // NOLINTNEXTLINE(*-use-equals-default): g++ 12 miscompiles aggregate temporaries in `co_await`.
  Options() noexcept {}

  Values values_{};  // NOLINT(*-non-private-member-variables-in-classes)
};

/// The parameter of a setter that takes a callback. It refuses a lambda that g++ 12 would
/// miscompile.
template <class Function>
class Callback {
 public:
  template <std::convertible_to<Function> Argument>
  Callback(Argument&& argument) : function_(std::forward<Argument>(argument)) {
    refuse_closure_temporary<Argument, Function>();
  }

  Function take() { return std::move(function_); }

 private:
  Function function_;
};

template <class T>
T& get_or_create(std::optional<T>& optional) {
  return optional ? *optional : optional.emplace();
}

/// Throws `invalid_params` with `message` unless `condition` holds.
void require(bool condition, const char* message);

}  // namespace bellhop::detail
