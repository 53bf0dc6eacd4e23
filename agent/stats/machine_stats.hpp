#pragma once

#include <bellhop/methods/stats.hpp>

namespace bellhop::agent::stats {

/// All of the report but its commands. It asks file systems for their space, and so can block.
/// Throws `unsupported` without /proc.
StatsReport read_machine_stats();

}  // namespace bellhop::agent::stats
