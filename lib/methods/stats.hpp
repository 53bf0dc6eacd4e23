#pragma once

#include <bellhop/method.hpp>
#include <bellhop/methods/stats.hpp>

namespace bellhop::methods {

inline constexpr Method<void, StatsReport> stats{"stats", {.group = "stats"}};

}  // namespace bellhop::methods
