#include <bellhop/codec.hpp>
#include <bellhop/process.hpp>

namespace bellhop {

Process::Process() noexcept = default;

Process::Process(ClientStream stream)
    : stream_(std::move(stream)),
      started_(from_result<methods::ExecStarted>(stream_.start_result())) {}

asio::awaitable<std::optional<Chunk>> Process::read() {
  for (;;) {
    std::optional<Chunk> chunk = co_await stream_.read();
    // A later agent may add channels.
    if (!chunk || chunk->channel == "stdout" || chunk->channel == "stderr") co_return chunk;
  }
}

asio::awaitable<void> Process::write(std::string bytes) {
  return stream_.write("stdin", std::move(bytes));
}

asio::awaitable<Outcome> Process::wait() {
  const json::value result = co_await stream_.wait();
  co_return from_result<Outcome>(result);
}

}  // namespace bellhop
