#pragma once

#include "fs/root.hpp"

#include <bellhop/methods/fs.hpp>

namespace bellhop::agent::fs {

/// Writes `bytes` whole or not at all, and leaves nothing behind if it fails. It can block.
void write(const Root& root, const methods::WriteParams& params, std::string_view bytes);

}  // namespace bellhop::agent::fs
