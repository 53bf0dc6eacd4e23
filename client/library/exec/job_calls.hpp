#pragma once

#include <bellhop/client.hpp>
#include <bellhop/detail/output_lines.hpp>
#include <bellhop/signal.hpp>

/// The operations that `Agent`, `Process` and `Job` share.

namespace bellhop {

asio::awaitable<void> send_signal(const Client& client, std::string job, const Signal& signal,
                                  CallOptions options);
asio::awaitable<void> send_size(const Client& client, std::string job, TerminalSize size,
                                CallOptions options);

/// The next line, from as many results of `read_chunk()` as that takes.
template <class ReadChunk>
asio::awaitable<std::optional<OutputLine>> read_line_with(detail::OutputLines& lines,
                                                          ReadChunk read_chunk) {
  for (;;) {
    if (auto line = lines.next_line()) co_return line;
    const auto chunk = co_await read_chunk();
    if (!chunk) co_return lines.take_rest();
    if constexpr (requires { chunk->lost; }) {
      lines.add(*chunk, chunk->lost);
    } else {
      lines.add(*chunk);
    }
  }
}

}  // namespace bellhop
