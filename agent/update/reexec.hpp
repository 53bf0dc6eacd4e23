#pragma once

#include "exec/jobs/main_job.hpp"
#include "fs/root.hpp"
#include "machine/identity.hpp"
#include "runtime/log.hpp"
#include "runtime/warnings.hpp"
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
    const Warnings& machine_warnings;
  };

  explicit Reexec(const AgentState& state) : state_(state) {}

  /// Runs `program` as a trial with this agent's options, and throws unless it could start.
  asio::awaitable<void> run_trial(std::string program);

  /// Executes `program`, or if that fails this agent's own binary, and throws if that fails too.
  [[noreturn]] void hand_over(const std::string& program,
                              const std::vector<Listener>& listeners) const;

  /// Takes over the commands and the pipes that the last agent left. Call it before any child is
  /// reaped. `file` is the handover's.
  void inherit(const asio::any_io_executor& executor, const Handover& handover, const Fd& file,
               const exec::MainJob::OnEnd& on_main_end) const;

 private:
  Handover settings() const;
  void pass_commands(Handover& handover, const Fd& file) const;

  AgentState state_;
  Words command_line_;  // As the last trial had it.
};

/// Gives the root directory of the last agent, or else opens that of `--root`.
fs::Root open_root(const Invocation& invocation, const Options& options);

/// The names of the cgroups of the commands that the last agent has passed on.
std::vector<std::string> inherited_cgroups(const Invocation& invocation);

}  // namespace bellhop::agent::update
