#pragma once

#include <cstddef>
#include <memory>

namespace bellhop {

/// Bytes that wait in a pipe. The kernel can pass them on to a socket without copying them.
struct PipedBytes {
  int descriptor = -1;  ///< The read end of the pipe.
  std::size_t size = 0;
  /// Keeps the descriptor open. It is released once the bytes are sent or dropped.
  std::shared_ptr<const void> owner = {};
};

}  // namespace bellhop
