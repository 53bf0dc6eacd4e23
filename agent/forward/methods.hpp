#pragma once

#include <bellhop/registry.hpp>

namespace bellhop::agent::forward {

/// Adds the `forward` group.
void add_methods(Registry& registry);

}  // namespace bellhop::agent::forward
