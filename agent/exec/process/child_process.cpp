#include "exec/process/child_process.hpp"

#include "exec/process/signals.hpp"
#include "methods/jobs.hpp"

#include <sys/wait.h>

#include <algorithm>

namespace bellhop::agent::exec {
namespace {

std::uint64_t in_milliseconds(Clock::duration duration) {
  return static_cast<std::uint64_t>(std::chrono::duration_cast<Duration>(duration).count());
}

std::chrono::microseconds to_duration(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

int exit_code_of(int status) {
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

ChildProcess::ChildProcess(const asio::any_io_executor& executor, Child child, ProcessTree tree,
                           Reaper& reaper)
    : reaper_(reaper),
      pid_(child.pid),
      started_(child.started),
      tree_(std::move(tree)),
      has_terminal_(child.ends.terminal),
      terminal_(has_terminal_
                    ? std::make_shared<Terminal>(executor, std::move(*child.ends.terminal))
                    : nullptr),
      input_(executor, std::move(child.ends.input), terminal_) {
  outputs_[0] = std::make_shared<OutputPipe>(executor, std::move(child.ends.output));
  outputs_[1] = std::make_shared<OutputPipe>(executor, std::move(child.ends.errors));
}

ChildProcess::ChildProcess(const asio::any_io_executor& executor, const FinishedJob& job,
                           Reaper& reaper)
    : reaper_(reaper),
      pid_(job.pid),
      has_terminal_(job.terminal),
      input_(executor, Fd(), {}),
      outcome_(job.outcome) {
  for (auto& output : outputs_) output = std::make_shared<OutputPipe>(executor, Fd());
}

void ChildProcess::set_timeout(RunningClock& clock, Duration timeout) {
  if (has_exited() || expiry(started_, timeout) == never) return;
  clock.set(timeout_.emplace(), timeout, [this] {
    const auto self = shared_from_this();  // `kill` may find that it has exited, and release it.
    timed_out_ = kill();
  });
}

void ChildProcess::on_exit(const Exit& exit) {
  const rusage& usage = exit.usage;
  const auto cpu_time = to_duration(usage.ru_utime) + to_duration(usage.ru_stime);
  outcome_.exit_code = exit_code_of(exit.status);
  outcome_.reason = reason_for(exit.status);
  if (WIFSIGNALED(exit.status)) outcome_.signal = signal_name(WTERMSIG(exit.status));
  outcome_.duration_ms = in_milliseconds(exit.when - started_);
  outcome_.cpu_ms = in_milliseconds(std::max(cpu_time, tree_->cpu_time()));
  outcome_.peak_rss_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;

  tree_.reset();
  timeout_.reset();
  input_.close();
  terminal_.reset();
  for (const auto& output : outputs_) output->seal();
  changed_.notify();
  if (when_exited_) std::exchange(when_exited_, nullptr)(outcome_);
}

ExitReason ChildProcess::reason_for(int status) const {
  if (WIFSIGNALED(status) && timed_out_) return ExitReason::timeout;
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
