#pragma once

#include <bellhop/method.hpp>
#include <bellhop/methods/exec.hpp>

#include <chrono>

namespace bellhop::methods {

/// In `hello`: a command may have `kill_after_ms`, `memory_bytes`, `pids` and `cpus`.
inline constexpr const char* limits_feature = "exec.limits";

/// The timeout of a command that `exec` runs; zero is none.
std::chrono::milliseconds exec_timeout(const ExecParams& params);

/// The deadline of that call. It is later than the timeout, so that a timeout arrives as an
/// outcome.
std::chrono::milliseconds exec_deadline(const ExecParams& params);

inline constexpr Method<ExecParams, ExecResult> exec{"exec", {.group = "exec", .takes_body = true}};
inline constexpr StreamMethod<ExecStreamParams, Outcome, ExecStarted> exec_stream{
    "exec.stream", {.group = "exec", .retry_when_busy = true}};

}  // namespace bellhop::methods
