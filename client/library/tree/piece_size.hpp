#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace bellhop::tree {

/// How much of a file to have under way at once. A reset loses each piece that has not arrived
/// whole, so the pieces become small once the resets come so fast that none does.
class PieceSize {
 public:
  explicit PieceSize(std::size_t usual_bytes) : bytes_(usual_bytes) {}

  std::size_t bytes() const { return bytes_; }

  /// Call it as each attempt starts, with the offset from which it goes on.
  void note_attempt(std::uint64_t offset) {
    attempts_here_ = offset == std::exchange(offset_, offset) ? attempts_here_ + 1 : 1;
    if (attempts_here_ > usual_attempts) bytes_ = small_bytes;
  }

 private:
  static constexpr int usual_attempts = 3;
  static constexpr std::size_t small_bytes = 16 << 10;

  std::size_t bytes_;
  std::uint64_t offset_ = 0;
  int attempts_here_ = 0;
};

}  // namespace bellhop::tree
