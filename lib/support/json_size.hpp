#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

namespace bellhop {

/// The memory counted for one parsed value or key: a `json::value`, its place on the parser's
/// stack, which doubles as it grows, and the allocator's overhead.
inline constexpr std::size_t weight_of_value = 96;

/// The size of a JSON value, as text and in memory.
struct JsonSize {
  std::size_t text = 0;    ///< About how long its text is.
  std::size_t weight = 0;  ///< About how much memory it takes, as `MessageParser` counts it.
};

/// Measures a message's payload without writing it. `depth` is how many objects are around it.
/// Throws `invalid_params` where `JsonWriter` would.
JsonSize measure_payload(const json::value& payload, std::size_t depth = 1);

}  // namespace bellhop
