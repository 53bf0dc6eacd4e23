#pragma once

#include "runtime/running_clock.hpp"
#include "wire/budget.hpp"

#include <bellhop/registry.hpp>

#include <memory>

namespace bellhop::agent::exec {

class ChildProcess;
class Jobs;

/// Adds the `exec` group. `optional_buffers` pays for wider pipes.
void add_methods(Registry& registry, Jobs& jobs, RunningClock& clock,
                 wire::MemoryBudget& optional_buffers);

/// The part of it that takes or gives a job's name.
void add_job_methods(Registry& registry, Jobs& jobs);

/// Passes a stream's input on to a command, and then its `end`.
asio::awaitable<void> feed(std::shared_ptr<ChildProcess> process, Stream& stream);

}  // namespace bellhop::agent::exec
