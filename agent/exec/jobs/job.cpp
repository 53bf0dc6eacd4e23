#include "exec/jobs/job.hpp"

#include <bellhop/codec.hpp>

#include <boost/json/serialize.hpp>

namespace bellhop::agent::exec {
namespace {

/// Kept in place of the command, which can take megabytes. It need only tell a mistake from a
/// retry. It outlasts an update, so it is FNV-1a and not whatever `std::hash` is.
std::string fingerprint_of(methods::StartParams params) {
  const auto drop_if_default = [](auto& param) {
    if (param && *param == typename std::remove_reference_t<decltype(param)>::value_type())
      param.reset();
  };
  drop_if_default(params.args);
  drop_if_default(params.env);
  drop_if_default(params.timeout_ms);
  drop_if_default(params.kill_after_ms);
  drop_if_default(params.merge_stderr);
  drop_if_default(params.takes_stdin);
  drop_if_default(params.lossless);
  params.job.reset();

  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : json::serialize(to_json(params))) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return std::to_string(hash);
}

}  // namespace

Job::Job(const methods::StartParams& params, std::size_t buffer_bytes, RunningClock& clock)
    : clock_(clock),
      fingerprint_(fingerprint_of(params)),
      takes_input_(params.takes_stdin.value_or(false)),
      output_buffer_(buffer_bytes, params.lossless.value_or(false)) {
  const bool has_one_channel = params.pty || params.merge_stderr.value_or(false);
  if (output_buffer_.is_lossless()) reserved_ = has_one_channel ? buffer_bytes : 2 * buffer_bytes;
}

Job::Job(const SavedCommand& saved, const Fd& file, std::shared_ptr<ChildProcess> process,
         std::size_t buffer_bytes, RunningClock& clock)
    : clock_(clock),
      fingerprint_(saved.fingerprint),
      takes_input_(saved.takes_input),
      reserved_(saved.reserved_bytes),
      process_(std::move(process)),
      output_buffer_(buffer_bytes, saved, file),
      complete_(!saved.is_recording),
      last_active_(clock.now()) {
  writers_.restore(saved.writers);
}

void Job::summarize(FinishedJob& summary) const {
  summary.fingerprint = fingerprint_;
  summary.takes_input = takes_input_;
  summary.stdout_bytes = output_buffer_.totals()[0];
  summary.stderr_bytes = output_buffer_.totals()[1];
}

void Job::save(SavedCommand& saved, const Fd& file) {
  saved.is_recording = is_recording();
  saved.is_lossless = output_buffer_.is_lossless();
  saved.reserved_bytes = reserved_;
  saved.channels = output_buffer_.save(file);
  saved.writers = writers_.save();
}

bool Job::is_same(const methods::StartParams& params) const {
  return fingerprint_of(params) == fingerprint_;
}

void Job::on_start(std::shared_ptr<ChildProcess> process) {
  process_ = std::move(process);
  if (!takes_input_) process_->input().end();
  changed_.notify();
}

void Job::on_failure(std::exception_ptr error) {
  failure_ = std::move(error);
  changed_.notify();
}

void Job::on_exit() {
  last_active_ = clock_.now();
  room_made_.notify();
}

asio::awaitable<void> Job::wait_for_start() {
  while (!process_ && !failure_) co_await changed_.wait();
  if (failure_) std::rethrow_exception(failure_);
}

asio::awaitable<void> Job::record(std::function<void()> on_growth, Echo echo) {
  for (;;) {
    while (!complete_ && room() == 0) co_await room_made_.wait();
    std::optional<Chunk> chunk = co_await process_->read(room());
    if (!chunk) break;
    output_buffer_.add(*chunk);
    on_growth();
    changed_.notify();
    if (echo) co_await echo(std::move(*chunk));
  }
  complete_ = true;
  changed_.notify();
}

asio::awaitable<std::optional<Chunk>> Job::read(OutputBuffer::Cursor& cursor) {
  for (;;) {
    output_buffer_.mark_sent(cursor);
    last_active_ = clock_.now();
    room_made_.notify();
    std::optional<Chunk> chunk = output_buffer_.next(cursor, OutputPipe::chunk_bytes);
    if (chunk || complete_) co_return chunk;
    co_await changed_.wait();
  }
}

void Job::drop() {
  if (process_ && !complete_) process_->abandon();
  output_buffer_.clear();
  complete_ = true;
  room_made_.notify();
  changed_.notify();
}

/// What its pipes held at its exit is all taken, so that it lets go of them and of its reservation.
std::size_t Job::room() const {
  return has_exited() ? OutputPipe::chunk_bytes : output_buffer_.room();
}

bool Job::may_be_resumed() const {
  return output_buffer_.is_lossless() && clock_.now() - last_active_ < std::chrono::minutes(1);
}

std::size_t Job::cost() const { return std::max(reserved(), output_buffer_.size()); }

}  // namespace bellhop::agent::exec
