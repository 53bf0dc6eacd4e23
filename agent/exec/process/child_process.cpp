#include "exec/process/child_process.hpp"

#include "exec/process/signals.hpp"
#include "methods/jobs.hpp"
#include "runtime/process.hpp"

#include <boost/asio/this_coro.hpp>

#include <sys/wait.h>

#include <algorithm>

namespace bellhop::agent::exec {
namespace {

constexpr Duration settling_step(200);
constexpr std::chrono::seconds max_settling_time(2);

std::uint64_t in_milliseconds(Clock::duration duration) {
  return static_cast<std::uint64_t>(std::chrono::duration_cast<Duration>(duration).count());
}

std::chrono::microseconds to_duration(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

int exit_code_of(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/// Whether neither a timeout nor a limit has struck the command, or what it left running.
bool ended_without_limit(const Outcome& outcome) {
  return !outcome.limit &&
         (outcome.reason == ExitReason::exited || outcome.reason == ExitReason::signaled);
}

Child inherit_child(pid_t pid, const SavedProcess& saved) {
  Child child{pid, Time(std::chrono::nanoseconds(saved.started_ns)), {}};
  child.stdio.input = inherit_descriptor(saved.input);
  if (saved.outputs.size() == 2) {
    child.stdio.output = inherit_descriptor(saved.outputs[0].descriptor);
    child.stdio.errors = inherit_descriptor(saved.outputs[1].descriptor);
  }
  if (const auto& terminal = saved.terminal) {
    child.stdio.terminal = {inherit_descriptor(terminal->master),
                            inherit_descriptor(terminal->slave)};
  }
  return child;
}

}  // namespace

ChildProcess::ChildProcess(const asio::any_io_executor& executor, Child child,
                           std::optional<ProcessTree> tree, Reaper& reaper, RunningClock& clock)
    : reaper_(reaper),
      clock_(clock),
      pid_(child.pid),
      started_(child.started),
      tree_(std::move(tree)),
      has_terminal_(child.stdio.terminal),
      terminal_(has_terminal_
                    ? std::make_shared<Terminal>(executor, std::move(*child.stdio.terminal))
                    : nullptr),
      input_(executor, std::move(child.stdio.input), terminal_) {
  outputs_[0] = std::make_shared<OutputPipe>(executor, std::move(child.stdio.output));
  outputs_[1] = std::make_shared<OutputPipe>(executor, std::move(child.stdio.errors));
}

ChildProcess::ChildProcess(const asio::any_io_executor& executor, const FinishedJob& summary,
                           const SavedProcess& saved, std::optional<ProcessTree> tree,
                           Reaper& reaper, RunningClock& clock)
    : ChildProcess(executor, inherit_child(summary.pid, saved), std::move(tree), reaper, clock) {
  has_terminal_ = summary.terminal;
  has_exited_ = saved.has_exited;
  if (has_exited_) outcome_ = summary.outcome;
  timed_out_ = saved.timed_out;
  killed_ = saved.killed;
  kill_after_ = from_milliseconds(saved.kill_after_ms);
  if (saved.timer_ms) set_timer(from_milliseconds(*saved.timer_ms));
  for (std::size_t index = 0; index < std::min(saved.outputs.size(), outputs_.size()); ++index) {
    outputs_[index]->set_bytes_left(saved.outputs[index].bytes_left);
  }
  if (terminal_ && saved.terminal->input_has_ended) terminal_->keep_input_ended();
}

SavedProcess ChildProcess::save(bool with_streams) {
  SavedProcess saved;
  saved.has_exited = has_exited_;
  saved.started_ns = std::chrono::nanoseconds(started_.time_since_epoch()).count();
  if (tree_) saved.tree = tree_->save();
  if (timer_) saved.timer_ms = in_milliseconds(std::max(timer_->expiry() - clock_.now(), {}));
  saved.kill_after_ms = in_milliseconds(kill_after_);
  saved.timed_out = timed_out_;
  saved.killed = killed_;
  if (!with_streams) return saved;

  if (input_.is_open()) saved.input = pass_descriptor(input_.descriptor());
  for (const auto& pipe : outputs_) {
    SavedOutput& output = saved.outputs.emplace_back();
    if (pipe->is_open()) output.descriptor = pass_descriptor(pipe->descriptor());
    output.bytes_left = pipe->bytes_left();
  }
  if (terminal_) {
    const Pty& pty = terminal_->pty();
    saved.terminal = {pass_descriptor(pty.master.get()), pass_descriptor(pty.slave.get()),
                      terminal_->input_has_ended()};
  }
  return saved;
}

void ChildProcess::set_timeout(Duration timeout, Duration kill_after) {
  kill_after_ = kill_after;
  if (!has_exited() && expiry(started_, timeout) != never) set_timer(timeout);
}

void ChildProcess::set_timer(Duration wait) {
  clock_.set(timer_.emplace(), wait, [this] { on_timer(); });
}

void ChildProcess::on_timer() {
  const auto self =
      shared_from_this();  // `still_runs` may find that it has exited, and release it.
  timer_.reset();
  if (timed_out_) {
    killed_ = tree_ && tree_->kill();
  } else if (kill_after_ == Duration::zero()) {
    timed_out_ = kill();
  } else if (still_runs()) {
    timed_out_ = true;
    ProcessTable processes;
    tree_->note_members(processes);  // Before SIGTERM ends the parents that they are traced by.
    for (const int number : {SIGTERM, SIGCONT}) tree_->signal(number);
    set_timer(kill_after_);
  }
}

void ChildProcess::enforce_process_limit(const asio::any_io_executor& executor) {
  process_limit_watch_.emplace(executor, *tree_->cgroup(), "pids.events", [this] {
    if (tree_->cgroup()->hit_process_limit()) tree_->kill();
  });
}

void ChildProcess::on_exit(const Exit& exit) {
  const rusage& usage = exit.usage;
  outcome_.exit_code = exit_code_of(exit.status);
  if (WIFSIGNALED(exit.status)) outcome_.signal = signal_name(WTERMSIG(exit.status));
  outcome_.duration_ms = in_milliseconds(exit.when - started_);
  outcome_.cpu_ms = in_milliseconds(to_duration(usage.ru_utime) + to_duration(usage.ru_stime));
  outcome_.peak_rss_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
  outcome_.reason = reason_for(exit.status);
  if (tree_->cgroup()) record_cgroup_figures(*tree_->cgroup());

  has_exited_ = true;
  tree_->on_leader_exit();
  if (!timed_out_) timer_.reset();  // After a timeout, the rest of the tree is still to be killed.
  input_.close();
  terminal_.reset();
  for (const auto& output : outputs_) output->seal();
  changed_.notify();
  if (when_exited_) std::exchange(when_exited_, nullptr)(outcome_);
}

void ChildProcess::end_grace() {
  if (is_in_grace()) on_timer();
}

void ChildProcess::note_limit_of_background() {
  if (!ended_without_limit(outcome_) || !tree_ || !tree_->cgroup()) return;
  const Cgroup& cgroup = *tree_->cgroup();
  if (process_limit_watch_ && cgroup.hit_process_limit()) {
    outcome_.limit = CommandLimit::pids;
  } else if (cgroup.hit_memory_limit() && cgroup.oom_kills() > 0U) {
    outcome_.limit = CommandLimit::memory;
  }
}

asio::awaitable<Outcome> ChildProcess::settled_outcome() {
  if (!has_exited_ || !process_limit_watch_ || !ended_without_limit(outcome_)) co_return outcome_;
  asio::steady_timer pause(co_await asio::this_coro::executor);
  const Time limit = Clock::now() + max_settling_time;
  for (std::uint64_t peak = 0; tree_ && !outcome_.limit && Clock::now() < limit;) {
    const Cgroup& cgroup = *tree_->cgroup();
    const std::uint64_t now =
        cgroup.number("pids.peak").value_or(cgroup.number("pids.current").value_or(0));
    if (now <= std::exchange(peak, now)) break;
    pause.expires_after(settling_step);
    co_await pause.async_wait(asio::use_awaitable);
    note_limit_of_background();
  }
  co_return outcome_;
}

void ChildProcess::on_tree_end() {
  note_limit_of_background();
  timer_.reset();
  process_limit_watch_.reset();
  tree_.reset();
  if (when_tree_ends_) std::exchange(when_tree_ends_, nullptr)();
}

void ChildProcess::record_cgroup_figures(const Cgroup& cgroup) {
  outcome_.cpu_ms = std::max(outcome_.cpu_ms, cgroup.cpu_ms());
  outcome_.peak_memory_bytes = cgroup.number("memory.peak");
  outcome_.throttled_ms = cgroup.throttled_ms();
  if (outcome_.reason == ExitReason::too_many_processes) {
    outcome_.limit = CommandLimit::pids;
  } else if (outcome_.reason == ExitReason::out_of_memory && cgroup.hit_memory_limit()) {
    outcome_.limit = CommandLimit::memory;
  }
}

ExitReason ChildProcess::reason_for(int status) const {
  // After SIGTERM, a command may exit by itself. After SIGKILL, one that did so was just in time.
  if (timed_out_ && (WIFSIGNALED(status) || kill_after_ > Duration::zero())) {
    return ExitReason::timeout;
  }
  // A failed fork may end the command before the agent can kill it.
  if (process_limit_watch_ && tree_->cgroup()->hit_process_limit()) {
    return ExitReason::too_many_processes;
  }
  // A shell passes the death of its last command on as this same code.
  if (exit_code_of(status) == 128 + SIGKILL && !killed_ && tree_->lost_a_process_to_oom()) {
    return ExitReason::out_of_memory;
  }
  return WIFSIGNALED(status) ? ExitReason::signaled : ExitReason::exited;
}

void ChildProcess::when_exited(std::function<void(const Outcome& outcome)> notify) {
  if (has_exited()) {
    notify(outcome_);
  } else {
    when_exited_ = std::move(notify);
  }
}

asio::awaitable<std::optional<Chunk>> ChildProcess::read(std::size_t maximum) {
  while (!abandoned_) {
    std::optional<Chunk> chunk = take_output(maximum);
    if (chunk || output_is_over()) co_return chunk;
    for (const auto& output : outputs_) {
      output->when_readable([self = shared_from_this()] { self->changed_.notify(); });
    }
    co_await changed_.wait();
  }
  co_return std::nullopt;
}

/// The pipes take turns, so that a flood on one does not hide the other.
std::optional<Chunk> ChildProcess::take_output(std::size_t maximum) {
  for (std::size_t tried = 0; tried < outputs_.size(); ++tried) {
    turn_ = (turn_ + 1) % outputs_.size();
    std::string bytes = outputs_[turn_]->read(maximum);
    if (bytes.empty()) continue;
    return Chunk{std::string(methods::output_channels[turn_]), std::move(bytes), std::nullopt};
  }
  return std::nullopt;
}

bool ChildProcess::output_is_over() const {
  return has_exited() && std::ranges::all_of(outputs_, &OutputPipe::is_over);
}

void ChildProcess::follow_children() {
  for (const auto& output : outputs_) output->unseal();
}

void ChildProcess::signal(int number, bool whole_tree) {
  if (!still_runs()) return;
  if (number == SIGKILL) killed_ = true;
  if (!whole_tree) {
    ::kill(pid_, number);
  } else if (number != SIGKILL || !tree_->kill()) {
    tree_->signal(number);
  }
}

void ChildProcess::signal_with_background(int number) {
  if (still_runs()) {
    signal(number, true);
  } else if (tree_ && (number != SIGKILL || !tree_->kill())) {
    tree_->signal(number);
  }
}

void ChildProcess::resize(TerminalSize size) const {
  if (terminal_) terminal_->resize(size);
}

void ChildProcess::abandon() {
  kill();
  abandoned_ = true;
  input_.close();
  for (const auto& output : outputs_) output->discard();
  changed_.notify();
}

bool ChildProcess::still_runs() {
  if (!has_exited()) reaper_.collect();
  return !has_exited();
}

/// Gives false, and kills nothing, if the command has already exited or is being spared.
bool ChildProcess::kill() {
  if (!still_runs() || !tree_->kill()) return false;
  killed_ = true;
  return true;
}

}  // namespace bellhop::agent::exec
