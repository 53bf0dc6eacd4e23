#pragma once

#include <bellhop/registry.hpp>

namespace bellhop::agent::scan {

void add_methods(Registry& registry);

}  // namespace bellhop::agent::scan
