#include "exec/launcher.hpp"

#include <bellhop/error.hpp>

#include <fmt/core.h>

#include <unistd.h>

#include <csignal>

namespace bellhop::agent::exec {

Launcher::Launcher(const asio::any_io_executor& executor, Reaper& reaper, Environment additions,
                   Privileges privileges, std::size_t max_jobs)
    : executor_(executor),
      reaper_(reaper),
      additions_(std::move(additions)),
      privileges_(std::move(privileges)),
      max_jobs_(max_jobs),
      killer_(executor),
      workers_("starting commands", 4) {}

asio::awaitable<Tether> Launcher::start(const methods::ExecParams& command, Duration timeout) {
  if (running_ >= max_jobs_) {
    throw Error(Errc::busy, fmt::format("the agent is at its limit of {} commands", max_jobs_));
  }
  Tether tether(co_await launch(command, false));
  tether->set_timeout(timeout);
  co_return tether;
}

asio::awaitable<std::shared_ptr<Execution>> Launcher::start_own(std::vector<std::string> words) {
  methods::ExecParams command;
  command.cmd = words.front();
  command.args.emplace(words.begin() + 1, words.end());
  std::shared_ptr<Execution> execution = co_await launch(command, true);
  execution->close_input();
  co_return execution;
}

asio::awaitable<std::shared_ptr<Execution>> Launcher::launch(const methods::ExecParams& command,
                                                             bool is_own) {
  ++running_;
  Reaper::Expectation expectation(reaper_);
  std::shared_ptr<Execution> execution;
  pid_t pid = 0;
  try {
    auto spawning = workers_.run([&] {
      Plan plan = make_plan(command, find_account(::geteuid()), additions_);
      plan.shares_output = is_own;
      return spawn(plan, privileges_);
    });
    Child child = co_await std::move(spawning);
    pid = child.pid;
    execution = std::make_shared<Execution>(executor_, std::move(child), reaper_, killer_);
  } catch (...) {
    if (pid != 0) killer_.kill(pid);
    --running_;
    throw;
  }

  if (terminating_) ::kill(-pid, SIGTERM);
  expectation.watch(pid, [this, execution](const Exit& exit) {
    --running_;
    execution->on_exit(exit);
  });
  co_return execution;
}

void Launcher::terminate_all() {
  terminating_ = true;
  for (const int signal : {SIGTERM, SIGCONT}) ::kill(-1, signal);
}

}  // namespace bellhop::agent::exec
