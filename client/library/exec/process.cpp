#include "library/exec/job_calls.hpp"
#include "methods/jobs.hpp"

#include <bellhop/codec.hpp>
#include <bellhop/process.hpp>

namespace bellhop {

Process::Process() noexcept = default;

Process::Process(Client client, ClientStream stream)
    : client_(std::move(client)),
      stream_(std::move(stream)),
      started_(from_result<methods::ExecStarted>(stream_.start_result())) {}

asio::awaitable<std::optional<Chunk>> Process::read() {
  for (;;) {
    std::optional<Chunk> chunk = co_await stream_.read();
    if (!chunk || methods::output_index(chunk->channel)) co_return chunk;
  }
}

asio::awaitable<void> Process::write(std::string bytes) {
  return stream_.write("stdin", std::move(bytes));
}

asio::awaitable<void> Process::signal(const Signal& signal, CallOptions options) const {
  return send_signal(client_, job(), signal, std::move(options));
}

asio::awaitable<void> Process::resize(TerminalSize size, CallOptions options) const {
  return send_size(client_, job(), size, std::move(options));
}

asio::awaitable<Outcome> Process::wait() {
  const json::value result = co_await stream_.wait();
  co_return from_result<Outcome>(result);
}

}  // namespace bellhop
