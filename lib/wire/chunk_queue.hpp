#pragma once

#include <bellhop/chunk.hpp>
#include <bellhop/error.hpp>

#include <list>

namespace bellhop::wire {

/// Stream data that waits for its reader.
///
/// Credit bounds the bytes but not their number of pieces, so small pieces are joined: a window
/// sent a byte at a time costs no more than one sent whole.
class ChunkQueue {
 public:
  bool empty() const { return chunks_.empty(); }

  /// Gives false, and drops the chunk, if too many pieces wait that cannot be joined.
  [[nodiscard]] bool push(Chunk chunk);
  Chunk pop();

 private:
  std::list<Chunk> chunks_;
};

/// The error that ends a stream whose `ChunkQueue` has refused a chunk.
Error too_many_pieces();

}  // namespace bellhop::wire
