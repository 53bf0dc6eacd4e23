#pragma once

#include <bellhop/trace.hpp>

namespace bellhop::command {

/// For `--trace`: writes a line for each message to standard error, less whatever may be secret.
Trace make_tracer();

}  // namespace bellhop::command
