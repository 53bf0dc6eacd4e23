#include "exec/methods.hpp"

#include "exec/jobs/jobs.hpp"
#include "methods/exec.hpp"
#include "support/encoding.hpp"

#include <bit>

namespace bellhop::agent::exec {
namespace {

using methods::ExecParams;
using methods::ExecStreamParams;

constexpr std::size_t wide_bytes = limits::max_data_bytes;

/// Takes more of the memory budget, or gives false.
using TryReserve = std::function<bool(std::size_t bytes)>;

/// Keeps the start of one channel's output, and reserves memory for it as it grows.
class Capture {
 public:
  void add(std::string_view bytes, const TryReserve& try_reserve) {
    if (truncated_) return;
    const std::size_t wanted = std::min(std::bit_ceil(kept_.size() + bytes.size()), max_bytes);
    // A third more, for the reply's base64.
    if (wanted > room_ && try_reserve((wanted - room_) * 4 / 3)) {
      room_ = wanted;
      kept_.reserve(room_);
    }
    truncated_ = bytes.size() > room_ - kept_.size();
    kept_ += bytes.substr(0, room_ - kept_.size());
  }

  bool truncated() const { return truncated_; }

  std::string take() {
    if (truncated_) drop_split_character(kept_);
    return std::move(kept_);
  }

 private:
  static constexpr std::size_t max_bytes = 1 << 20;

  std::string kept_;
  std::size_t room_ = 0;
  bool truncated_ = false;
};

asio::awaitable<void> feed_all(std::shared_ptr<ChildProcess> process, std::string input) {
  co_await process->input().write(std::move(input));
  process->input().end();
}

asio::awaitable<ExecResult> run(Jobs& jobs, ExecParams given, std::optional<std::string> input,
                                Call& call, TryReserve try_reserve) {
  given.timeout_ms = methods::exec_timeout(given).count();
  const ExecStreamParams params{std::move(given), std::nullopt};
  const Jobs::ScopedProcess command = co_await jobs.run(params);
  if (input) {
    call.spawn(feed_all(command.process(), std::move(*input)));
  } else {
    command->input().end();
  }

  Capture out;
  Capture err;
  while (const std::optional<Chunk> chunk = co_await command->read()) {
    (chunk->channel == "stdout" ? out : err).add(chunk->bytes, try_reserve);
  }
  Outcome outcome = co_await command->settled_outcome();
  ExecResult result{std::move(outcome), out.take(), err.take(), out.truncated() || err.truncated()};
  co_return result;
}

asio::awaitable<ExecResult> serve_exec(Jobs& jobs, RunningClock& clock, ExecParams params,
                                       Call& call) {
  // The default deadline follows the command's timeout, so it counts by the same clock.
  call.set_default_deadline(Duration::zero());
  RunningClock::Timer deadline;
  if (const Duration wait = methods::exec_deadline(params); wait > Duration::zero()) {
    clock.set(deadline, wait, [&call] { call.set_default_deadline(Duration(1)); });
  }
  auto running = run(jobs, std::move(params), std::move(call.body()), call,
                     [&call](std::size_t bytes) { return call.try_reserve(bytes); });
  co_return co_await std::move(running);
}

/// One handler may run any number of commands, so each gives its memory back when it has ended.
asio::awaitable<ExecResult> run_for_handler(Jobs& jobs, ExecParams params, std::string input,
                                            Call& call, MemoryBudget& budget) {
  MemoryReservation output(&budget);
  auto running = run(jobs, std::move(params), std::move(input), call,
                     [&output](std::size_t bytes) { return output.try_grow(bytes); });
  co_return co_await std::move(running);
}

asio::awaitable<Outcome> stream(Jobs& jobs, ExecStreamParams params, Stream& call,
                                MemoryBudget& optional_buffers) {
  const bool takes_stdin = params.takes_stdin.value_or(false);
  call.reserve(OutputPipe::chunk_bytes);  // The one that waits for credit.
  if (takes_stdin) call.accept_input("stdin");

  const Jobs::ScopedProcess command = co_await jobs.run(params);
  co_await jobs.flush_journal();
  const methods::ExecStarted started{command.name(), command->pid()};
  call.start(started);
  if (takes_stdin) {
    call.spawn(feed(command.process(), call));
  } else {
    command->input().end();
  }

  // A command that fills its pipe waits for the agent after each write, unless the pipe is wider.
  // Its output is never spliced: with `vmsplice`, it may reuse a page that has left the pipe.
  MemoryReservation pipe_and_chunk(&optional_buffers);
  std::size_t maximum = OutputPipe::chunk_bytes;
  while (std::optional<Chunk> chunk = co_await command->read(maximum)) {
    if (maximum < wide_bytes && chunk->bytes.size() == maximum && chunk->channel == "stdout" &&
        pipe_and_chunk.try_grow(2 * wide_bytes)) {
      maximum = wide_bytes;
      command->outputs()[0]->widen(maximum);
    }
    co_await call.write(std::move(chunk->channel), std::move(chunk->bytes));
  }
  co_return co_await command->settled_outcome();
}

}  // namespace

asio::awaitable<void> feed(std::shared_ptr<ChildProcess> process, Stream& stream) {
  while (std::optional<Chunk> chunk = co_await stream.read()) {
    co_await process->input().write(std::move(chunk->bytes));
  }
  process->input().end();
}

void add_methods(Registry& registry, Jobs& jobs, RunningClock& clock,
                 MemoryBudget& optional_buffers) {
  registry.add(methods::exec, [&](ExecParams params, Call& call) {
    return serve_exec(jobs, clock, std::move(params), call);
  });
  registry.add(methods::exec_stream, [&](ExecStreamParams params, Stream& call) {
    return stream(jobs, std::move(params), call, optional_buffers);
  });
  add_job_methods(registry, jobs);
}

CommandRunner::CommandRunner(Jobs& jobs, MemoryBudget& budget, MemoryBudget& optional_buffers)
    : jobs_(jobs), budget_(budget), optional_buffers_(optional_buffers) {
  current_ = this;
}

CommandRunner::~CommandRunner() { current_ = nullptr; }

const CommandRunner& CommandRunner::current() {
  if (current_ != nullptr) return *current_;
  throw Error(Errc::unsupported, "only a handler inside agent_main can run a command");
}

asio::awaitable<ExecResult> CommandRunner::run(Call& call, const Command& command,
                                               std::string input) const {
  if (command.values().pty) {
    throw Error(Errc::invalid_params, "a command on a terminal needs stream_command")
        .with_field("pty");
  }
  const ExecParams& params = command.values();
  return run_for_handler(jobs_, params, std::move(input), call, budget_);
}

asio::awaitable<Outcome> CommandRunner::stream(Stream& call, const Command& command) const {
  const ExecStreamParams& params = command.values();
  return exec::stream(jobs_, params, call, optional_buffers_);
}

}  // namespace bellhop::agent::exec
