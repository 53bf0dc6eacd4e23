#pragma once

#include "fs/file_call_context.hpp"
#include "methods/fs.hpp"

/// The file operations that create, remove, rename or set attributes. None follows a link at the
/// end of its path.
namespace bellhop::agent::fs {

void make_directory(FileCallContext& context, const methods::MkdirParams& params);
void remove(FileCallContext& context, const methods::RemoveParams& params);
void rename(FileCallContext& context, const methods::RenameParams& params);
void make_link(FileCallContext& context, const methods::SymlinkParams& params);
void set_attributes(FileCallContext& context, const methods::SetParams& params);

}  // namespace bellhop::agent::fs
