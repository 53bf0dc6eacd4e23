#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace bellhop {

/// A hole is found, and a file is hashed, in blocks of this size.
inline constexpr std::size_t file_block_bytes = 4096;

/// Feeds a file's bytes to a `Hash` so that a hole takes no time, and hashes as written zeros do.
///
/// Each block that holds a byte other than zero goes to `Hash::add_block`, with its offset. A block
/// that was given only in part is filled up with zeros.
template <class Hash>
class SparseHash {
 public:
  explicit SparseHash(Hash hash = Hash()) : hash_(hash) {}

  /// The bytes must come in order. Whatever is left out counts as zeros.
  void add(std::uint64_t offset, std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t inside = offset % file_block_bytes;
      const std::string_view part = bytes.substr(0, file_block_bytes - inside);
      if (offset - inside != partial_offset_) flush();
      if (part.size() == file_block_bytes) {
        add_block(offset, part);
      } else {
        partial_offset_ = offset - inside;
        partial_.resize(file_block_bytes);
        std::ranges::copy(part, &partial_[inside]);
      }
      offset += part.size();
      bytes.remove_prefix(part.size());
    }
  }

  /// The hash of all that has been added so far.
  Hash result() const {
    SparseHash copy = *this;
    copy.flush();
    return copy.hash_;
  }

 private:
  void flush() {
    if (!partial_.empty()) add_block(partial_offset_, partial_);
    partial_.clear();
  }

  void add_block(std::uint64_t offset, std::string_view block) {
    const bool is_all_zeros = block.front() == '\0' && block.starts_with(block.substr(1));
    if (!is_all_zeros) hash_.add_block(offset, block);
  }

  Hash hash_;
  std::string partial_;
  std::uint64_t partial_offset_ = 0;
};

}  // namespace bellhop
