#include "library/exec/job_calls.hpp"
#include "methods/jobs.hpp"

#include <bellhop/process.hpp>

namespace bellhop {

Process::Process() noexcept = default;

Process::Process(TypedStream<Outcome, methods::ExecStarted> stream, Client client)
    : client_(std::move(client)), stream_(std::move(stream)) {}

asio::awaitable<std::optional<Chunk>> Process::read() {
  if (std::optional<OutputLine> rest = lines_.take_rest()) {
    co_return Chunk{std::move(rest->channel), std::move(rest->text), std::nullopt};
  }
  co_return co_await read_chunk();
}

asio::awaitable<std::optional<OutputLine>> Process::read_line() {
  return read_line_with(lines_, [this] { return read_chunk(); });
}

/// Skips the channels that a later agent may add.
asio::awaitable<std::optional<Chunk>> Process::read_chunk() {
  for (;;) {
    std::optional<Chunk> chunk = co_await stream_.read();
    if (!chunk || methods::output_index(chunk->channel)) co_return chunk;
  }
}

asio::awaitable<Outcome> Process::wait() {
  lines_ = {};
  co_return co_await stream_.wait();
}

asio::awaitable<void> Process::signal(const Signal& signal, CallOptions options) const {
  return send_signal(client_, job(), signal, std::move(options));
}

asio::awaitable<void> Process::resize(TerminalSize size, CallOptions options) const {
  return send_size(client_, job(), size, std::move(options));
}

}  // namespace bellhop
