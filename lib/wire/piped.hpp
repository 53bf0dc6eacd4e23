#pragma once

#include "os/fd.hpp"
#include "wire/budget.hpp"

#include <memory>

namespace bellhop::wire {

/// Bytes that wait in a pipe, from where the kernel can pass their pages on to a socket.
struct Piped {
  struct Pipe {
    Fd read_end;
    MemoryReservation memory;
  };

  /// Pieces of one pipe share it, and must be sent in their order.
  std::shared_ptr<const Pipe> pipe;
  std::size_t size = 0;
};

}  // namespace bellhop::wire
