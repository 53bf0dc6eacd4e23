#pragma once

#include "fs/read.hpp"

/// Reads and writes several small files in one call, and so in one trip to a thread.
///
/// Only the first file can fail the call. The further ones are taken in order, until one cannot be.
/// The client finds out why with a call for that file alone.
namespace bellhop::agent::fs {

/// Appends each of `more_paths` to `first`, while it fits whole within `len`. Gives their sizes.
std::vector<std::uint64_t> read_more(FileCallContext& context, const methods::ReadParams& params,
                                     Contents& first);

/// Writes `path`, and then any `more_files`.
methods::WriteResult write_all_files(const FileCallContext& context,
                                     const methods::WriteParams& params, std::string_view bytes);

}  // namespace bellhop::agent::fs
