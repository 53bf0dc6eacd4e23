#pragma once

#include "support/json_writer.hpp"

#include <bellhop/limits.hpp>

#include <algorithm>
#include <array>
#include <string>

namespace bellhop {

/// The length that goes before a frame. Throws `too_large`, naming `what`, if it is over the limit.
std::array<char, limits::header_bytes> frame_header(std::size_t size, std::string_view what);

/// Appends a frame that holds what `write` gives its `JsonWriter`. If that throws, or writes too
/// much for a frame, `out` is left as it was.
template <class Write>
void append_frame(std::string& out, Write write) {
  const std::size_t start = out.size();
  try {
    out.append(limits::header_bytes, '\0');
    JsonWriter writer(out);
    write(writer);
    const std::size_t size = out.size() - start - limits::header_bytes;
    std::ranges::copy(frame_header(size, "the message"), &out[start]);
  } catch (...) {
    out.resize(start);
    throw;
  }
}

}  // namespace bellhop
