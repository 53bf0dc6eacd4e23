#pragma once

#include <charconv>
#include <concepts>
#include <limits>
#include <optional>
#include <string_view>

namespace bellhop {

/// Gives nothing unless all of `digits` is one number, of at most `maximum`.
template <std::unsigned_integral Number>
std::optional<Number> parse_number(std::string_view digits,
                                   Number maximum = std::numeric_limits<Number>::max(),
                                   int base = 10) {
  Number value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc() || end != digits.end() || value > maximum) return std::nullopt;
  return value;
}

}  // namespace bellhop
