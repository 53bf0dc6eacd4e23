#pragma once

#include "fs/inspect.hpp"

namespace bellhop::agent::fs {

struct Contents {
  std::string bytes;
  std::uint64_t file_size = 0;
  bool eof = false;
};

/// Reads part of a regular file. It can block.
Contents read(const Root& root, const methods::ReadParams& params, const Reserve& reserve);

}  // namespace bellhop::agent::fs
