#pragma once

#include "fs/file_call_context.hpp"
#include "methods/fs.hpp"

/// The file operations that create, remove or rename. None follows a link at the
/// end of its path.
namespace bellhop::agent::fs {

void make_directory(FileCallContext& context, const methods::MkdirParams& params);
void remove(FileCallContext& context, const methods::RemoveParams& params);
void rename(FileCallContext& context, const methods::RenameParams& params);
void make_link(FileCallContext& context, const methods::SymlinkParams& params);
void make_hard_link(FileCallContext& context, const methods::LinkParams& params);
void make_special_file(FileCallContext& context, const methods::MknodParams& params);

}  // namespace bellhop::agent::fs
