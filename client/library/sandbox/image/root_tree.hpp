#pragma once

#include "library/sandbox/host/programs.hpp"
#include "library/sandbox/image/command_defaults.hpp"

namespace bellhop::sandbox {

/// The files of a guest's root, in a directory on the host.
struct RootTree {
  Path directory;
  CommandDefaults defaults = {};  ///< From an image archive.
  bool is_unusual = false;        ///< It has none of the directories that a root usually has.
};

/// Only root can, since fakeroot does not pass them from one tool to the next.
bool keeps_extended_attributes();

/// Throws unless `source` is a directory or a regular file. Gives its path without links.
Path check_source(const std::string& source);

/// Takes a directory as it is, and unpacks a tarball or an image archive where `tools` run.
RootTree unpack_source(const Path& source, const ToolRunner& tools);

/// Runs a tool that sets or reads the owners of unpacked files. For a user other than root,
/// fakeroot keeps those from one tool to the next.
void run_with_owners(const ToolRunner& tools, Words words);

}  // namespace bellhop::sandbox
