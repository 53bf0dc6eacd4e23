#pragma once

#include <string>

namespace bellhop::agent {

/// The first kilobyte of a file under /proc, less its last newline; empty if it cannot be read.
/// Such a file never blocks, so the event loop may read it.
std::string read_proc_file(const std::string& path);

}  // namespace bellhop::agent
