#pragma once

#include <bellhop/detail/access.hpp>

#include <utility>

namespace bellhop {

struct detail::Access {
  template <class Options>
  static auto&& values(Options&& options) {
    return std::forward<Options>(options).values_;
  }

  template <class Options>
  static const auto& params(const Options& options) {
    return options.params_;
  }
};

/// What the setters of `options` have stored, for this side's own use.
template <class Options>
auto&& values_of(Options&& options) {
  return detail::Access::values(std::forward<Options>(options));
}

/// What they have stored for the wire.
template <class Options>
const auto& params_of(const Options& options) {
  return detail::Access::params(options);
}

}  // namespace bellhop
