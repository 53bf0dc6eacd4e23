#pragma once

#include "fs/file_call_context.hpp"
#include "methods/fs.hpp"
#include "os/read_check.hpp"

#include <bellhop/memory_budget.hpp>
#include <bellhop/piped_bytes.hpp>

/// The file operations that describe or read a file.
namespace bellhop::agent::fs {

methods::StatResult stat(FileCallContext& context, const methods::StatParams& params);

methods::HashResult hash(FileCallContext& context, const methods::HashParams& params);

/// Bytes that were read from a file, with the file's size.
struct Contents {
  std::string bytes;
  std::uint64_t file_size = 0;
  bool eof = false;
};

Contents read(FileCallContext& context, const methods::ReadParams& params);

/// Reads a file piece by piece, up to the size that it had when it was opened, so that one that
/// grows has an end. One of the kernel's, which has no true size, is read until it ends.
///
/// If the pieces are not of one version of the file, it throws in place of giving the last.
class Reader {
 public:
  Reader(FileCallContext& context, const methods::DownloadParams& params);

  const methods::DownloadStart& start() const { return start_; }

  /// A piece of the file, either in memory or in a pipe.
  struct Piece {
    std::string bytes;
    PipedBytes piped;
    std::optional<std::uint64_t> offset;  ///< If a hole comes before it. It is then in memory.

    std::size_t size() const { return bytes.size() + piped.size; }
  };

  /// It splices what it can, if it has a budget `for_pipes`.
  Piece read(MemoryBudget* for_pipes);
  bool is_done() const { return offset_ >= end_; }

 private:
  /// Moves on to the next data, and says whether that passed over a hole.
  bool skip_hole();

  const FileCallContext& context_;
  std::string path_;
  std::uint64_t offset_;
  Fd file_;
  struct stat status_;
  methods::DownloadStart start_;
  ReadCheck check_;
  std::uint64_t end_ = 0;
  std::uint64_t data_end_ = 0;  // Where the next hole that is to be left out begins.
  bool may_splice_ = false;
};

}  // namespace bellhop::agent::fs
