#include "library/exec/job_calls.hpp"
#include "library/random_name.hpp"
#include "library/reconnect_policy.hpp"
#include "library/reject.hpp"
#include "methods/jobs.hpp"
#include "support/time.hpp"

#include <bellhop/job.hpp>

#include <fmt/format.h>

namespace bellhop {
namespace {

using methods::output_channels;

/// Half of the least that an agent keeps, which is what `lossless` can make good after a reset.
constexpr std::size_t job_window = 512 << 10;

constexpr std::size_t input_piece_bytes = 256 << 10;

}  // namespace

Job::Job() noexcept = default;

Job::Job(methods::StartResult identity, Client client, bool has_terminal, Position from)
    : client_(std::move(client)),
      identity_(std::move(identity)),
      has_terminal_(has_terminal),
      offsets_{from.out, from.err} {}

asio::awaitable<void> Job::open(CallOptions options) {
  const methods::AttachParams params{{name()}, offsets_[0], offsets_[1]};
  auto stream = co_await client_.open(methods::exec_attach, params, options.window(job_window));
  const methods::Attached attached = stream.start();
  if (pid() != 0 && attached.pid != pid()) {
    reject(Errc::not_found, fmt::format("the job {} is gone, and another has its name", name()));
  }
  if (pid() == 0) {
    identity_.pid = attached.pid;
    has_terminal_ = attached.terminal.value_or(false);
  }
  stream_ = std::move(stream);
}

asio::awaitable<Job> Job::attach(Job job, CallOptions options) {
  // A stream's deadline covers its whole life, so a stream that has one is not kept.
  const bool has_deadline = options.values().deadline.has_value();
  co_await job.open(std::move(options));
  if (has_deadline) job.stream_.reset();
  co_return job;
}

asio::awaitable<std::optional<JobChunk>> Job::read() {
  std::optional<OutputLine> rest = lines_.take_rest();
  if (!rest) co_return co_await read_chunk();

  const std::uint64_t offset = offsets_[*methods::output_index(rest->channel)] - rest->text.size();
  co_return JobChunk{{std::move(rest->channel), std::move(rest->text), offset}, rest->lost};
}

asio::awaitable<std::optional<OutputLine>> Job::read_line() {
  return read_line_with(lines_, [this] { return read_chunk(); });
}

asio::awaitable<std::optional<JobChunk>> Job::read_chunk() {
  for (ReconnectPolicy retry; !ending_;) {
    if (!stream_) co_await retry.connect(client_);
    try {
      if (!stream_) co_await open(CallOptions());
      if (std::optional<JobChunk> chunk = co_await read_attached()) co_return chunk;
    } catch (const Error& error) {
      const bool only_this_read =
          error.errc() == Errc::cancelled && error.delivery() != Delivery::answered;
      if (!only_this_read) stream_.reset();
      retry.check(error);
    }
  }
  co_return loss_at_end();
}

asio::awaitable<std::optional<JobChunk>> Job::read_attached() {
  while (std::optional<Chunk> chunk = co_await stream_->read()) {
    if (std::optional<JobChunk> tracked = track_offset(std::move(*chunk))) co_return tracked;
  }
  ClientStream ended = *std::exchange(stream_, std::nullopt);
  const json::value result = co_await ended.wait();
  ending_ = from_result<methods::AttachResult>(result);
  co_return std::nullopt;
}

/// Gives nothing for a channel from a later agent.
std::optional<JobChunk> Job::track_offset(Chunk chunk) {
  const std::optional<std::size_t> channel = methods::output_index(chunk.channel);
  if (!channel) return std::nullopt;
  std::uint64_t& expected = offsets_[*channel];
  if (!chunk.offset || *chunk.offset < expected) {
    reject(Errc::bad_reply, fmt::format("the agent sent a job's {} out of order", chunk.channel));
  }
  const std::uint64_t lost = *chunk.offset - expected;
  expected = *chunk.offset + chunk.bytes.size();
  return JobChunk{std::move(chunk), lost};
}

std::optional<JobChunk> Job::loss_at_end() {
  const std::array<std::uint64_t, 2> totals = {ending_->stdout_bytes.value_or(0),
                                               ending_->stderr_bytes.value_or(0)};
  for (std::size_t channel = 0; channel < totals.size(); ++channel) {
    if (totals[channel] > offsets_[channel]) {
      return track_offset({std::string(output_channels[channel]), "", totals[channel]});
    }
  }
  return std::nullopt;
}

asio::awaitable<Outcome> Job::wait() {
  while (const std::optional<JobChunk> unwanted = co_await read()) {
  }
  co_return static_cast<const Outcome&>(*ending_);
}

asio::awaitable<void> Job::write(std::string bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += input_piece_bytes) {
    co_await send_input(bytes.substr(done, input_piece_bytes), false);
  }
}

asio::awaitable<void> Job::close_stdin() { return send_input({}, true); }

/// The agent knows a piece by its writer and number, and writes it once however often it comes.
asio::awaitable<void> Job::send_input(std::string bytes, bool end) {
  if (writer_.empty()) writer_ = random_name();
  const methods::InputParams params{{name()}, writer_, ++pieces_written_, end, pid()};
  const CallOptions options = CallOptions().deadline(Duration::zero()).body(bytes);
  std::optional<methods::InputResult> result;
  for (ReconnectPolicy retry; !result;) {
    co_await retry.connect(client_);
    try {
      result = co_await client_.call(methods::exec_input, params, options);
    } catch (const Error& error) {
      retry.check(error);
    }
  }
  if (result->bytes_written < bytes.size()) {
    reject(Errc::closed, fmt::format("the job {} takes no more input", name()));
  }
}

asio::awaitable<void> Job::signal(const Signal& signal, CallOptions options) const {
  return send_signal(client_, name(), signal, std::move(options));
}

asio::awaitable<void> Job::resize(TerminalSize size, CallOptions options) const {
  return send_size(client_, name(), size, std::move(options));
}

}  // namespace bellhop
