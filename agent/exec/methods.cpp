#include "exec/methods.hpp"

#include "exec/jobs.hpp"
#include "rpc/backstage.hpp"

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
    // A third more, for the reply's base64.
    if (wanted > room_ && call.try_reserve((wanted - room_) * 4 / 3)) {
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

asio::awaitable<void> feed_all(std::shared_ptr<Execution> execution, std::string input) {
  co_await execution->input().write(std::move(input));
  execution->input().end();
}

asio::awaitable<ExecResult> run(Jobs& jobs, ExecParams given, Call& call) {
  call.set_default_deadline(methods::exec_deadline(given));
  given.timeout_ms = methods::exec_timeout(given).count();
  const ExecStreamParams params{std::move(given), std::nullopt};
  const Jobs::Tether command = co_await jobs.run(params);
  if (auto& input = call.body()) {
    call.spawn(feed_all(command.execution(), std::move(*input)));
  } else {
    command->input().end();
  }

  Capture out;
  Capture err;
  while (const std::optional<Piece> chunk = co_await command->read()) {
    (chunk->channel == "stdout" ? out : err).add(chunk->bytes, call);
  }
  ExecResult result{command->outcome(), out.take(), err.take(), out.truncated() || err.truncated()};
  co_return result;
}

asio::awaitable<Outcome> stream(Jobs& jobs, const ExecStreamParams& params, Stream& call,
                                wire::Budget& for_speed) {
  const bool takes_stdin = params.takes_stdin.value_or(false);
  call.reserve(OutputPipe::chunk_bytes);  // The one that waits for credit.
  if (takes_stdin) call.accept_input("stdin");

  const Jobs::Tether command = co_await jobs.run(params);
  const methods::ExecStarted started{command.name(), command->pid()};
  call.start(started);
  if (takes_stdin) {
    call.spawn(feed(command.execution(), call));
  } else {
    command->input().end();
  }

  wire::Budget* for_pipes = rpc::Backstage::takes_pipes(call) ? &for_speed : nullptr;
  wire::Reservation wide_pipe(&for_speed);
  while (std::optional<Piece> piece = co_await command->read(OutputPipe::chunk_bytes, for_pipes)) {
    const bool was_full = piece->channel == "stdout" && piece->size() >= OutputPipe::chunk_bytes;
    if (was_full && wide_pipe.bytes() == 0 && wide_pipe.try_grow(OutputPipe::wide_bytes)) {
      command->outputs()[0]->widen();
    }
    auto writing = write_piece(call, std::move(*piece));
    co_await std::move(writing);
  }
  co_return command->outcome();
}

}  // namespace

asio::awaitable<void> feed(std::shared_ptr<Execution> execution, Stream& stream) {
  while (std::optional<Chunk> chunk = co_await stream.read()) {
    co_await execution->input().write(std::move(chunk->bytes));
  }
  execution->input().end();
}

void add_methods(Registry& registry, Jobs& jobs, wire::Budget& for_speed) {
  registry.add(
      "exec", [&](ExecParams params, Call& call) { return run(jobs, std::move(params), call); },
      Traits().group("exec").takes_body());
  registry.add_stream(
      "exec.stream",
      [&](const ExecStreamParams& params, Stream& call) {
        return stream(jobs, params, call, for_speed);
      },
      Traits().group("exec"));
  add_job_methods(registry, jobs);
}

}  // namespace bellhop::agent::exec
