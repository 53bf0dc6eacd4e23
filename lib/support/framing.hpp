#pragma once

#include "support/json_writer.hpp"

#include <bellhop/limits.hpp>

#include <algorithm>
#include <array>
#include <string_view>

namespace bellhop {

[[noreturn]] void throw_too_large_for_frame(std::size_t size, std::string_view what);

/// The length that goes before a frame. Throws `too_large`, naming `what`, if it is over the limit.
inline std::array<char, limits::header_bytes> frame_header(std::size_t size,
                                                           std::string_view what) {
  if (size > limits::max_frame_bytes) throw_too_large_for_frame(size, what);
  return {static_cast<char>(size >> 24U), static_cast<char>(size >> 16U),
          static_cast<char>(size >> 8U), static_cast<char>(size)};
}

/// Appends a frame that holds what `write` gives its `JsonWriter`. If that throws, or writes too
/// much for a frame, `out` is left as it was.
template <class Write>
void append_frame(Buffer& out, Write write) {
  const std::size_t start = out.size();
  try {
    out.extend(limits::header_bytes);
    JsonWriter writer(out);
    write(writer);
    const std::size_t size = out.size() - start - limits::header_bytes;
    std::ranges::copy(frame_header(size, "the message"), out.data() + start);
  } catch (...) {
    out.truncate(start);
    throw;
  }
}

}  // namespace bellhop
