#pragma once

#include "library/sandbox/host/files.hpp"

namespace bellhop::sandbox {

/// Moves into the unpacked layer `upper` whatever it leaves of `lower`, and removes its whiteouts,
/// by the rules of the OCI image specification. It follows no link, and keeps every file's inode,
/// by which fakeroot knows its owner.
void merge_layers(const Path& lower, const Path& upper);

}  // namespace bellhop::sandbox
