#pragma once

#include "fs/root.hpp"

#include <bellhop/methods/fs.hpp>

#include <functional>

namespace bellhop::agent::fs {

/// Writes `bytes` whole or not at all, and leaves nothing behind if it fails. It can block.
///
/// Once `is_abandoned` holds, it can no longer land after a later write to the same file.
void write(const Root& root, const methods::WriteParams& params, std::string_view bytes,
           const std::function<bool()>& is_abandoned);

}  // namespace bellhop::agent::fs
