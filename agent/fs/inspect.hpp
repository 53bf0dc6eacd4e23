#pragma once

#include "fs/root.hpp"

#include <bellhop/methods/fs.hpp>

#include <sys/stat.h>

#include <functional>

/// Looking at files. Everything here can block.
namespace bellhop::agent::fs {

/// Takes a share of the memory budget, or throws `busy`.
using Reserve = std::function<void(std::size_t bytes)>;

/// Gives nothing if there is no such file.
std::optional<FileEntry> stat(const Root& root, const methods::StatParams& params);

methods::ListResult list(const Root& root, const methods::ListParams& params,
                         const Reserve& reserve);

struct stat stat_of(const Fd& file, std::string_view path);

/// With an empty `name`, `directory` is the link itself. Some links under /proc cannot be read.
std::optional<std::string> read_link(int directory, const std::string& name);

/// Throws unless it is a regular file. A FIFO could block for ever, and a device could do anything.
void require_regular(const struct stat& file, std::string_view action, std::string_view path);

}  // namespace bellhop::agent::fs
