#pragma once

#include <bellhop/methods/exec.hpp>

#include <chrono>

namespace bellhop::methods {

/// The timeout of a command that `exec` runs; zero is none.
std::chrono::milliseconds exec_timeout(const ExecParams& params);

/// The deadline of that call, which leaves time for a timeout to arrive as an outcome.
std::chrono::milliseconds exec_deadline(const ExecParams& params);

}  // namespace bellhop::methods
