#pragma once

#include <bellhop/methods/stats.hpp>

#include <string>

namespace bellhop::command {

/// A report in Prometheus's text format. Whatever names the guest sent, the text is well formed.
std::string prometheus_text(const StatsReport& report);

}  // namespace bellhop::command
