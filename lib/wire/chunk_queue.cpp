#include "wire/chunk_queue.hpp"

#include <algorithm>

namespace bellhop::wire {
namespace {

constexpr std::size_t worth_copying = 4096;

/// With more small pieces than this waiting, order between channels gives way to the bound.
constexpr std::size_t reorder_threshold = 1024;
constexpr std::size_t max_pieces = 2 * reorder_threshold;

bool continues(const Chunk& before, const Chunk& after) {
  if (before.channel != after.channel) return false;
  if (!before.offset || !after.offset) return before.offset == after.offset;
  return *before.offset + before.bytes.size() == *after.offset;
}

}  // namespace

Error too_many_pieces() {
  return {
      Errc::too_large,
      "too many pieces of the stream wait unread, each on another channel or at another offset"};
}

bool ChunkQueue::push(Chunk chunk) {
  auto before = chunks_.rbegin();
  if (chunks_.size() >= reorder_threshold) {
    before = std::ranges::find(before, chunks_.rend(), chunk.channel, &Chunk::channel);
  } else if (chunk.bytes.size() > worth_copying) {
    before = chunks_.rend();
  }

  if (before != chunks_.rend() && continues(*before, chunk)) {
    before->bytes += chunk.bytes;
  } else if (chunks_.size() < max_pieces) {
    chunks_.push_back(std::move(chunk));
  } else {
    return false;
  }
  return true;
}

Chunk ChunkQueue::pop() {
  Chunk chunk = std::move(chunks_.front());
  chunks_.pop_front();
  return chunk;
}

}  // namespace bellhop::wire
