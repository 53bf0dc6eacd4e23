#include "exec/launcher.hpp"

#include <bellhop/error.hpp>

#include <fmt/core.h>

#include <unistd.h>

namespace bellhop::agent::exec {

Launcher::Launcher(const asio::any_io_executor& executor, Reaper& reaper, Environment additions,
                   std::size_t max_jobs)
    : executor_(executor),
      reaper_(reaper),
      additions_(std::move(additions)),
      max_jobs_(max_jobs),
      killer_(executor),
      workers_("starting commands", 4) {}

asio::awaitable<Tether> Launcher::start(const methods::ExecParams& command, Duration timeout) {
  if (running_ >= max_jobs_) {
    throw Error(Errc::busy, fmt::format("the agent is at its limit of {} commands", max_jobs_));
  }
  ++running_;
  Reaper::Expectation expectation(reaper_);
  std::shared_ptr<Execution> execution;
  pid_t pid = 0;
  try {
    auto spawning = workers_.run(
        [&] { return spawn(make_plan(command, find_account(::geteuid()), additions_)); });
    Child child = co_await std::move(spawning);
    pid = child.pid;
    execution = std::make_shared<Execution>(executor_, std::move(child), reaper_, killer_);
  } catch (...) {
    if (pid != 0) killer_.kill(pid);
    --running_;
    throw;
  }

  Tether tether(execution);
  expectation.watch(pid, [this, execution](const Exit& exit) {
    --running_;
    execution->on_exit(exit);
  });
  execution->set_timeout(timeout);
  co_return tether;
}

}  // namespace bellhop::agent::exec
