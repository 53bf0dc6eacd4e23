#include "exec/execution.hpp"

#include "exec/tree_killer.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>

#include <sys/wait.h>

#include <cstring>

namespace bellhop::agent::exec {
namespace {

constexpr std::array<const char*, 2> channels = {"stdout", "stderr"};

std::string signal_name(int signal) {
  if (const char* name = ::sigabbrev_np(signal)) return fmt::format("SIG{}", name);
  return fmt::format("SIGRTMIN{:+}", signal - SIGRTMIN);
}

std::uint64_t in_milliseconds(Clock::duration duration) {
  return static_cast<std::uint64_t>(std::chrono::duration_cast<Duration>(duration).count());
}

Clock::duration to_duration(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

Outcome make_outcome(const Exit& exit, Time started, bool timed_out) {
  Outcome outcome;
  if (WIFSIGNALED(exit.status)) {
    outcome.exit_code = 128 + WTERMSIG(exit.status);
    outcome.reason = timed_out ? ExitReason::timeout : ExitReason::signaled;
    outcome.signal = signal_name(WTERMSIG(exit.status));
  } else {
    outcome.exit_code = WEXITSTATUS(exit.status);
  }
  const rusage& usage = exit.usage;
  outcome.duration_ms = in_milliseconds(exit.when - started);
  outcome.cpu_ms = in_milliseconds(to_duration(usage.ru_utime) + to_duration(usage.ru_stime));
  outcome.peak_rss_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
  return outcome;
}

}  // namespace

Execution::Execution(const asio::any_io_executor& executor, Child child, Reaper& reaper,
                     TreeKiller& killer)
    : reaper_(reaper),
      killer_(killer),
      pid_(child.pid),
      started_(child.started),
      input_(executor, child.input.get()),
      timeout_(executor) {
  child.input.release();
  outputs_[0] = std::make_shared<OutputPipe>(executor, std::move(child.output));
  outputs_[1] = std::make_shared<OutputPipe>(executor, std::move(child.errors));
}

void Execution::set_timeout(Duration timeout) {
  const Time limit = expiry(started_, timeout);
  if (exited_ || limit == never) return;
  timeout_.expires_at(limit);
  timeout_.async_wait([self = shared_from_this()](boost::system::error_code error) {
    if (!error) self->timed_out_ = self->kill();
  });
}

void Execution::on_exit(const Exit& exit) {
  exited_ = true;
  outcome_ = make_outcome(exit, started_, timed_out_);
  timeout_.cancel();
  close_input();
  for (const auto& output : outputs_) output->seal();
  changed_.notify();
  if (when_exited_) when_exited_(outcome_);
}

void Execution::when_exited(std::function<void(const Outcome& outcome)> notify) {
  when_exited_ = std::move(notify);
  if (exited_) when_exited_(outcome_);
}

asio::awaitable<std::optional<Chunk>> Execution::read() {
  for (;;) {
    std::optional<Chunk> chunk = take_output();
    if (chunk || exited_) co_return chunk;
    for (const auto& output : outputs_) {
      output->when_readable([self = shared_from_this()] { self->changed_.notify(); });
    }
    co_await changed_.wait();
  }
}

/// The pipes take turns, so that a flood on one does not hide the other.
std::optional<Chunk> Execution::take_output() {
  for (std::size_t tried = 0; tried < outputs_.size(); ++tried) {
    turn_ = (turn_ + 1) % outputs_.size();
    std::string bytes = outputs_[turn_]->read();
    if (!bytes.empty()) return Chunk{channels[turn_], std::move(bytes), std::nullopt};
  }
  return std::nullopt;
}

asio::awaitable<void> Execution::write_input(std::string bytes) {
  if (!input_.is_open()) co_return;
  const auto [error, count] =
      co_await asio::async_write(input_, asio::buffer(bytes), asio::as_tuple(asio::use_awaitable));
  if (error) close_input();
}

void Execution::close_input() {
  if (input_.is_open()) input_.close();
}

void Execution::abandon() {
  kill();
  close_input();
  for (const auto& output : outputs_) output->discard();
}

/// Gives false, and kills nothing, if the command has already exited or is being spared.
bool Execution::kill() {
  if (!exited_) reaper_.collect();
  return !exited_ && killer_.kill(pid_);
}

}  // namespace bellhop::agent::exec
