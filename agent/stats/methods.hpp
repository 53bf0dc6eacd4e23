#pragma once

#include <bellhop/registry.hpp>

namespace bellhop::agent::exec {
class Jobs;
}

namespace bellhop::agent::stats {

/// Adds `stats`.
void add_methods(Registry& registry, const exec::Jobs& jobs);

}  // namespace bellhop::agent::stats
