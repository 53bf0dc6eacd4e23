#pragma once

#include "os/fd.hpp"
#include "support/sparse_hash.hpp"

#include <sodium/crypto_generichash_blake2b.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace bellhop {

/// The hash by which the two sides of a copy compare a file. docs/protocol.md defines it.
///
/// It is not SHA-256, which is a third as fast here, and would have to read every hole.
class ContentHash {
 public:
  /// The most that is hashed in one step, so that a call or a thread is never long without a sign
  /// of progress.
  static constexpr std::uint64_t step_bytes = 64 << 20;

  void add(std::uint64_t offset, std::string_view bytes) { blocks_->add(offset, bytes); }

  /// Reads that range of a file. It can block. `path` is for errors.
  void add_range(const Fd& file, std::uint64_t begin, std::uint64_t end, std::string_view path);

  /// In hex. `end` is the offset at which the hashed range ends.
  std::string digest(std::uint64_t end) const;

 private:
  class Blake2b {
   public:
    /// Early in a boot it can block, as `start_sodium` does.
    Blake2b();

    void add_block(std::uint64_t offset, std::string_view block);
    std::string finish();

   private:
    crypto_generichash_blake2b_state state_{};
  };

  // On the heap, since a coroutine's frame lacks the alignment that libsodium's state asks for.
  std::unique_ptr<SparseHash<Blake2b>> blocks_ = std::make_unique<SparseHash<Blake2b>>();
};

/// The hash of `length` bytes of a regular file from `offset` on, or of fewer at its end.
std::string hash_range(const Fd& file, std::uint64_t offset, std::uint64_t length,
                       std::string_view path);

}  // namespace bellhop
