#pragma once

#include "os/fd.hpp"
#include "support/sparse_hash.hpp"

#include <bellhop/error.hpp>

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace bellhop {

/// An `io` error for a file that changed while it was read.
struct FileChanged : Error {
  using Error::Error;
};

/// A quick hash that notices a changed file, for a `SparseHash`.
class Checksum {
 public:
  void add_block(std::uint64_t offset, std::string_view block);
  bool operator==(const Checksum&) const = default;

 private:
  std::array<std::uint64_t, 8> lanes_{1, 2, 3, 4, 5, 6, 7, 8};
};

/// Makes sure that what is read from a regular file is all of one version of it.
///
/// A file's status cannot tell a log that has grown from a file that was also overwritten. So
/// unless the status proves that nothing changed, the bytes are read again, and must have the same
/// checksum. Each step can block.
class ReadCheck {
 public:
  /// For a read from `offset` on. `status` is that of `file` now.
  ReadCheck(const Fd& file, const struct stat& status, std::uint64_t offset, std::string path);

  /// Notes the next bytes that were read.
  void add(std::string_view bytes);

  /// The same for bytes that were passed on unseen, which it reads for itself.
  void add_unseen(std::uint64_t count);

  /// Notes a hole that was passed over.
  void add_hole(std::uint64_t count);

  /// Throws `FileChanged` unless the bytes are of one version. `on_step` is called throughout a
  /// long check.
  void finish(const std::function<void()>& on_step = {}) const;

  /// The same for a read that was made in one piece, in place of `add` and `finish`.
  void check_whole(std::string_view bytes);

 private:
  bool may_have_changed() const;
  void add_range(SparseHash<Checksum>& sum, std::uint64_t offset, std::uint64_t count,
                 const std::function<void()>& on_step) const;
  std::string read_tail() const;
  [[noreturn]] void throw_changed() const;

  const Fd& file_;
  struct stat status_;
  bool status_shows_changes_;
  std::uint64_t offset_;
  std::string path_;
  std::uint64_t count_ = 0;
  bool has_holes_ = false;
  SparseHash<Checksum> sum_;
  std::string tail_;
};

/// Up to `size` bytes from the start of a regular file, which are of one version of it.
std::string read_one_version(const Fd& file, std::size_t size, const std::string& path);

}  // namespace bellhop
