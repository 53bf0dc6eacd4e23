#pragma once

#include <bellhop/registry.hpp>

namespace bellhop::agent::exec {
class Jobs;
}

namespace bellhop::agent::stats {

/// Adds `stats`. Without `shows_titles` it leaves out command lines, which may hold secrets.
void add_methods(Registry& registry, const exec::Jobs& jobs, bool shows_titles);

}  // namespace bellhop::agent::stats
