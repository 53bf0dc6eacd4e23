#pragma once

#include "fs/file_call_context.hpp"
#include "methods/fs.hpp"

namespace bellhop::agent::fs {

/// Changes the metadata of a file, or of a whole tree. It follows no link at or below its path.
methods::SetResult set_attributes(FileCallContext& context, const methods::SetParams& params);

}  // namespace bellhop::agent::fs
