#include "support/framing.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

namespace bellhop {

void throw_too_large_for_frame(std::size_t size, std::string_view what) {
  throw Error(Errc::too_large, fmt::format("{} is {} bytes, and a frame holds at most {}", what,
                                           size, limits::max_frame_bytes));
}

}  // namespace bellhop
