#pragma once

#include <bellhop/registry.hpp>

#include <functional>

namespace bellhop::agent::status {

/// Adds `version` and `status`.
void add_methods(Registry& registry, std::function<std::size_t()> count_jobs);

}  // namespace bellhop::agent::status
