#include "exec/methods.hpp"

#include "exec/launcher.hpp"

#include <bit>

namespace bellhop::agent::exec {
namespace {

using methods::ExecParams;
using methods::ExecStreamParams;

/// The start of one channel's output, paid for as it grows.
class Capture {
 public:
  void add(std::string_view bytes, Call& call) {
    if (truncated_) return;
    const std::size_t wanted = std::min(std::bit_ceil(kept_.size() + bytes.size()), most_bytes);
    if (wanted > room_ && call.try_reserve(wanted - room_)) {
      room_ = wanted;
      kept_.reserve(room_);
    }
    truncated_ = bytes.size() > room_ - kept_.size();
    kept_ += bytes.substr(0, room_ - kept_.size());
  }

  bool truncated() const { return truncated_; }
  std::string take() { return std::move(kept_); }

 private:
  static constexpr std::size_t most_bytes = 1 << 20;

  std::string kept_;
  std::size_t room_ = 0;
  bool truncated_ = false;
};

asio::awaitable<void> feed(std::shared_ptr<Execution> execution, std::string input) {
  co_await execution->write_input(std::move(input));
  execution->close_input();
}

asio::awaitable<void> feed(std::shared_ptr<Execution> execution, Stream& stream) {
  while (std::optional<Chunk> chunk = co_await stream.read()) {
    co_await execution->write_input(std::move(chunk->bytes));
  }
  execution->close_input();
}

asio::awaitable<ExecResult> run(Launcher& launcher, const ExecParams& params, Call& call) {
  call.set_default_deadline(methods::exec_deadline(params));
  const Tether command = co_await launcher.start(params, methods::exec_timeout(params));
  if (auto& input = call.body()) {
    call.spawn(feed(command.execution(), std::move(*input)));
  } else {
    command->close_input();
  }

  Capture out;
  Capture err;
  while (const std::optional<Chunk> chunk = co_await command->read()) {
    (chunk->channel == "stdout" ? out : err).add(chunk->bytes, call);
  }
  ExecResult result{command->outcome(), out.take(), err.take(), out.truncated() || err.truncated()};
  co_return result;
}

asio::awaitable<Outcome> stream(Launcher& launcher, const ExecStreamParams& params, Stream& call) {
  const bool takes_stdin = params.takes_stdin.value_or(false);
  call.reserve(OutputPipe::chunk_bytes);  // The one that waits for credit.
  if (takes_stdin) call.accept_input("stdin");

  const Duration timeout = from_milliseconds(params.timeout_ms.value_or(0));
  const Tether command = co_await launcher.start(params, timeout);
  const methods::ExecStarted started{launcher.next_job_name(), command->pid()};
  call.start(started);
  if (takes_stdin) {
    call.spawn(feed(command.execution(), call));
  } else {
    command->close_input();
  }

  while (std::optional<Chunk> chunk = co_await command->read()) {
    co_await call.write(std::move(chunk->channel), std::move(chunk->bytes));
  }
  co_return command->outcome();
}

}  // namespace

void add_methods(Registry& registry, Launcher& launcher) {
  registry.add(
      "exec", [&](const ExecParams& params, Call& call) { return run(launcher, params, call); },
      Traits().group("exec").takes_body());
  registry.add_stream(
      "exec.stream",
      [&](const ExecStreamParams& params, Stream& call) { return stream(launcher, params, call); },
      Traits().group("exec"));
}

}  // namespace bellhop::agent::exec
