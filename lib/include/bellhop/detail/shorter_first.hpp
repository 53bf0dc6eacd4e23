#pragma once

#include <string_view>

namespace bellhop::detail {

/// Orders names by their length first, so that a search compares the bytes of few.
struct ShorterFirst {
  using is_transparent = void;

  bool operator()(std::string_view one, std::string_view other) const {
    return one.size() != other.size() ? one.size() < other.size() : one < other;
  }
};

}  // namespace bellhop::detail
