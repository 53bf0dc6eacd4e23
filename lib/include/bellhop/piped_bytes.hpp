#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace bellhop {

/// Bytes that wait in a pipe. The kernel can pass them on to a socket without copying them.
struct PipedBytes {
  // With constructors it is not an aggregate, which g++ 12 would miscompile beside `co_await`.
  PipedBytes() = default;
  PipedBytes(int read_end, std::size_t count, std::shared_ptr<const void> keep_open)
      : descriptor(read_end), size(count), owner(std::move(keep_open)) {}

  int descriptor = -1;  ///< The read end of the pipe.
  std::size_t size = 0;
  /// Keeps the descriptor open. It is released once the bytes are sent or dropped.
  std::shared_ptr<const void> owner;
};

}  // namespace bellhop
