#pragma once

#include "exec/jobs/main_job.hpp"
#include "fs/root.hpp"
#include "machine/identity.hpp"
#include "runtime/log.hpp"
#include "startup/options.hpp"

#include <bellhop/server.hpp>

namespace bellhop::agent::update {

/// Replaces the agent's process with a new binary. It writes the `Handover` for the next agent, and
/// applies the one from the last.
class Reexec {
 public:
  struct AgentState {
    const Invocation& invocation;
    const Options& options;
    const machine::Identity& identity;
    const Server& server;
    bool listener_is_auto_selected;
    const fs::Root& root;
    exec::Jobs& jobs;
    exec::Launcher& launcher;
    exec::MainJob& main_job;
  };

  explicit Reexec(const AgentState& state) : state_(state) {}

  /// Runs `program` as a trial with this agent's options, and throws unless it could start.
  asio::awaitable<void> run_trial(std::string program);

  /// Executes `program`, or if that fails this agent's own binary, and throws if that fails too.
  [[noreturn]] void hand_over(const std::string& program,
                              const std::vector<Listener>& listeners) const;

  /// Takes over the jobs and the pipes that the last agent left.
  void inherit(const asio::any_io_executor& executor, Reaper& reaper,
               const Handover& handover) const;

 private:
  Handover settings() const;

  AgentState state_;
  Words command_line_;  // As the last trial had it.
};

/// Gives the root directory of the last agent, or else opens that of `--root`.
fs::Root open_root(const Invocation& invocation, const Options& options);

}  // namespace bellhop::agent::update
