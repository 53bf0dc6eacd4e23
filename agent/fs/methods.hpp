#pragma once

#include "fs/backlogs.hpp"
#include "fs/root.hpp"

#include <bellhop/registry.hpp>

namespace bellhop::agent::fs {

/// Adds the `fs` group, confined to `root`.
void add_methods(Registry& registry, const Root& root, Backlogs& backlogs, wire::Budget& for_speed);

}  // namespace bellhop::agent::fs
