#pragma once

#include "os/extents.hpp"
#include "support/sparse_hash.hpp"

#include <sodium/crypto_onetimeauth_poly1305.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace bellhop {

/// The hash by which the two sides of a copy compare a file. docs/protocol.md defines it.
///
/// It is Poly1305, with a random key for each copy. Whoever does not know the key, as the workload
/// does not, cannot make two files with one hash. BLAKE2b and SHA-256 are slower than a vsock.
class ContentHash {
 public:
  /// The most that is hashed in one step, so that a call or a thread is never long without a sign
  /// of progress.
  static constexpr std::uint64_t step_bytes = 64 << 20;

  /// In hex. Early in a boot this and the constructor can block, as `start_sodium` does.
  static std::string make_key();

  /// Throws `invalid_params` unless `key` is 64 digits of hex.
  explicit ContentHash(std::string_view key) : blocks_(Poly1305(key)) {}

  void add(std::uint64_t offset, std::string_view bytes) { blocks_.add(offset, bytes); }

  /// Reads that range of a file. It can block. `path` is for errors.
  void add_range(const Fd& file, Extent range, std::string_view path);

  /// In hex. `end` is the offset at which the hashed range ends.
  std::string digest(std::uint64_t end) const;

 private:
  class Poly1305 {
   public:
    explicit Poly1305(std::string_view key);

    void add_block(std::uint64_t offset, std::string_view block);
    std::string finish();

   private:
    crypto_onetimeauth_poly1305_state state_{};
  };

  SparseHash<Poly1305> blocks_;
};

/// The hash of a range of a regular file, or of as much of it as the file has.
std::string hash_range(const Fd& file, Extent range, std::string_view key, std::string_view path);

}  // namespace bellhop
