#pragma once

#include <bellhop/methods/stats.hpp>

namespace bellhop::command {

/// Prints a report for a person. With an `earlier` one, it gives the rates since then, and
/// otherwise the totals since the boot.
void print_stats(const StatsReport& report, const std::optional<StatsReport>& earlier);

}  // namespace bellhop::command
