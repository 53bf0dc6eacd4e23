#include "support/framing.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

namespace bellhop {

std::array<char, limits::header_bytes> frame_header(std::size_t size, std::string_view what) {
  if (size > limits::max_frame_bytes) {
    throw Error(Errc::too_large, fmt::format("{} is {} bytes, and a frame holds at most {}", what,
                                             size, limits::max_frame_bytes));
  }
  return {static_cast<char>(size >> 24U), static_cast<char>(size >> 16U),
          static_cast<char>(size >> 8U), static_cast<char>(size)};
}

}  // namespace bellhop
