#pragma once

#include "runtime/running_clock.hpp"

#include <bellhop/command.hpp>
#include <bellhop/memory_budget.hpp>
#include <bellhop/registry.hpp>

#include <memory>

namespace bellhop::agent::exec {

class ChildProcess;
class Jobs;

/// Adds the `exec` group. `optional_buffers` pays for wider pipes.
void add_methods(Registry& registry, Jobs& jobs, RunningClock& clock,
                 MemoryBudget& optional_buffers);

/// Adds the methods of that group that take or give a job's name.
void add_job_methods(Registry& registry, Jobs& jobs);

/// Passes a stream's input on to a command, and then its `end`.
asio::awaitable<void> feed(std::shared_ptr<ChildProcess> process, Stream& stream);

/// Implements `run_command` and `stream_command`, by which a user's handlers run programs.
class CommandRunner {
 public:
  /// It is the `current` one for as long as it lives. A process has only one agent.
  CommandRunner(Jobs& jobs, MemoryBudget& budget, MemoryBudget& optional_buffers);
  CommandRunner(const CommandRunner&) = delete;
  CommandRunner& operator=(const CommandRunner&) = delete;
  ~CommandRunner();

  /// Throws `unsupported` if there is none.
  static const CommandRunner& current();

  asio::awaitable<ExecResult> run(Call& call, const Command& command, std::string input) const;
  asio::awaitable<Outcome> stream(Stream& call, const Command& command) const;

 private:
  // NOLINTNEXTLINE(*-global-variables,*-identifier-naming)
  static inline const CommandRunner* current_ = nullptr;

  Jobs& jobs_;
  MemoryBudget& budget_;
  MemoryBudget& optional_buffers_;
};

}  // namespace bellhop::agent::exec
