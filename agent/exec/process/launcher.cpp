#include "exec/process/launcher.hpp"

#include "os/poll.hpp"
#include "runtime/privileges.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <sys/syscall.h>

#include <csignal>

namespace bellhop::agent::exec {
namespace {

/// A pause of the guest takes at most this and `RunningTime::tolerance` from a command's timeout.
constexpr Duration timeout_step(250);

/// Once a child has its user's id, that user can stop it, and would so hold one of the few threads
/// that start commands for ever. Such a child is killed.
class StartGuard {
 public:
  explicit StartGuard(const asio::any_io_executor& executor) : timer_(executor) { watch(); }

  std::atomic<pid_t>& child() { return *child_; }

 private:
  void watch() {
    timer_.expires_after(std::chrono::seconds(1));
    // The handler may already be queued when this object goes.
    timer_.async_wait([this, alive = std::weak_ptr(child_)](boost::system::error_code error) {
      if (error || alive.expired()) return;
      if (const pid_t pid = *child_; pid != 0 && Reaper::is_stopped(pid)) ::kill(pid, SIGKILL);
      watch();
    });
  }

  asio::steady_timer timer_;
  std::shared_ptr<std::atomic<pid_t>> child_ = std::make_shared<std::atomic<pid_t>>(0);
};

}  // namespace

Launcher::Launcher(const asio::any_io_executor& executor, Reaper& reaper, CommandDefaults defaults,
                   Privileges privileges, std::size_t max_jobs, Log log)
    : executor_(executor),
      reaper_(reaper),
      defaults_(std::move(defaults)),
      own_defaults_{defaults_.env},
      privileges_(std::move(privileges)),
      max_jobs_(max_jobs),
      clock_(executor, timeout_step),
      killer_(executor),
      background_(executor, log),
      workers_("starting commands", 4) {}

asio::awaitable<std::shared_ptr<ChildProcess>> Launcher::start(
    const methods::ExecStreamParams& command, Output output) {
  if (is_held_) throw Error(Errc::busy, "the agent is being updated");
  if (!has_room()) {
    throw Error(Errc::busy, fmt::format("the agent is at its limit of {} commands", max_jobs_))
        .with_retry();
  }
  co_return co_await launch(command, defaults_, output);
}

asio::awaitable<std::shared_ptr<ChildProcess>> Launcher::start_own(
    const methods::ExecStreamParams& command, Output output) {
  return launch(command, own_defaults_, output);
}

asio::awaitable<std::shared_ptr<ChildProcess>> Launcher::launch(
    const methods::ExecStreamParams& command, const CommandDefaults& defaults, Output output) {
  const std::vector<CgroupSetting> settings = cgroup_settings_for(command);
  if (!settings.empty() && !cgroups_) {
    refuse_limit(settings.front(), "the agent has no cgroup; start it with --cgroup DIR");
  }

  ++running_;
  killer_.spares().restock();
  Reaper::PendingSpawn pending_spawn(reaper_);
  std::shared_ptr<Cgroup> cgroup;
  std::optional<ProcessTree> tree;
  std::shared_ptr<ChildProcess> process;
  try {
    StartGuard guard(executor_);
    auto spawning = workers_.run([&] {
      SpawnSpec spec = make_spawn_spec(command, defaults);
      spec.output = output;
      if (cgroups_) cgroup = cgroups_->create(settings);
      Child child = spawn(spec, privileges_, cgroup.get(), guard.child());
      tree.emplace(child.pid, cgroup, killer_, oom_kills_,
                   SavedTree{std::nullopt, OomKillCounter::count()});
      return child;
    });
    Child child = co_await std::move(spawning);
    process = std::make_shared<ChildProcess>(executor_, std::move(child), tree, reaper_, clock_);
    if (command.pids) process->enforce_process_limit(executor_);
  } catch (...) {
    if (tree) tree->kill();
    --running_;
    if (cgroup) cgroups_->retire(std::move(cgroup));
    throw;
  }

  if (terminating_) ::kill(-process->pid(), SIGTERM);
  pending_spawn.watch(process->pid(), exit_handler(process));
  process->set_timeout(from_milliseconds(command.timeout_ms.value_or(0)),
                       from_milliseconds(command.kill_after_ms.value_or(0)));
  co_return process;
}

Reaper::OnExit Launcher::exit_handler(std::shared_ptr<ChildProcess> process) {
  return [this, process = std::move(process)](const Exit& exit) {
    --running_;
    for (const auto& pipe : process->outputs()) add_leftover(pipe);
    process->on_exit(exit);
    background_.follow(process);
  };
}

std::shared_ptr<ChildProcess> Launcher::adopt(const FinishedJob& summary,
                                              const SavedProcess& saved) {
  std::shared_ptr<Cgroup> cgroup;
  std::optional<ProcessTree> tree;
  if (saved.tree) {
    if (saved.tree->cgroup && cgroups_) cgroup = cgroups_->open(*saved.tree->cgroup);
    tree.emplace(summary.pid, cgroup, killer_, oom_kills_, *saved.tree);
  }
  auto process = std::make_shared<ChildProcess>(executor_, summary, saved, tree, reaper_, clock_);
  if (cgroup && cgroup->number("pids.max")) process->enforce_process_limit(executor_);

  if (saved.has_exited) {
    for (const auto& pipe : process->outputs()) {
      if (pipe->is_open()) add_leftover(pipe);
    }
    if (tree) background_.follow(process);
  } else {
    ++running_;
    reaper_.watch(summary.pid, exit_handler(process));
  }
  return process;
}

void Launcher::limit(const CommandLimits& limits) const {
  if (cgroups_) {
    cgroups_->limit(limits);
  } else if (limits.memory_bytes > 0 || limits.processes > 0) {
    throw Error(Errc::unsupported, "a limit for commands needs a cgroup");
  }
}

void Launcher::kill_leftovers(const std::vector<Leftover>& leftovers) {
  std::vector<Fd> leaders;
  for (const Leftover& leftover : leftovers) {
    if (leftover.cgroup && cgroups_) cgroups_->kill_leftover(*leftover.cgroup);
    if (!leftover.has_session()) continue;
    leaders.emplace_back(static_cast<int>(::syscall(SYS_pidfd_open, leftover.pid, 0)));
    killer_.kill(leftover.pid);
  }
  killer_.sweep();

  // The job `main` starts next, and may need a port that its forerunner held.
  const Time limit = Clock::now() + std::chrono::milliseconds(500);
  for (const Fd& leader : leaders) {
    pollfd end{leader.get(), POLLIN, 0};
    if (leader) poll_until({&end, 1}, limit);
  }
}

std::vector<std::shared_ptr<OutputPipe>> Launcher::leftover_pipes() const {
  std::vector<std::shared_ptr<OutputPipe>> pipes;
  for (const auto& weak : leftovers_) {
    if (auto pipe = weak.lock(); pipe && pipe->is_open()) pipes.push_back(std::move(pipe));
  }
  return pipes;
}

void Launcher::add_leftover(const std::shared_ptr<OutputPipe>& pipe) {
  std::erase_if(leftovers_, [](const auto& other) { return other.expired(); });
  leftovers_.push_back(pipe);
}

void Launcher::terminate_all() {
  terminating_ = true;
  for (const int signal : {SIGTERM, SIGCONT}) ::kill(-1, signal);
}

}  // namespace bellhop::agent::exec
