#pragma once

#include <bellhop/client.hpp>
#include <bellhop/detail/output_lines.hpp>
#include <bellhop/methods/exec.hpp>
#include <bellhop/signal.hpp>

namespace bellhop {

/// A command that runs in the guest while its output streams back. Dropping it, or losing the
/// connection, kills the command's tree.
///
/// Any thread may use it. It must stay in place while an operation on it is pending.
class Process {
 public:
  /// An empty process, on which every operation fails with `closed`.
  Process() noexcept;
  /// For the library's own use.
  Process(TypedStream<Outcome, methods::ExecStarted> stream, Client client);

  asio::any_io_executor get_executor() const { return client_.get_executor(); }
  std::int32_t pid() const { return stream_.start().pid; }
  const std::string& job() const { return stream_.start().job; }

  /// The next piece of "stdout" or "stderr", or nothing once the command has ended and all is read.
  /// A command whose output is not read has to wait. Cancelling it loses no output.
  asio::awaitable<std::optional<Chunk>> read();

  /// The same, a line at a time. It may be mixed with `read`.
  asio::awaitable<std::optional<OutputLine>> read_line();

  /// Needs `Command::open_stdin`. Throws `closed` once the command has ended. Cancelling it may
  /// leave a part sent.
  template <detail::Token Token = asio::use_awaitable_t<>>
  auto write(std::string bytes, Token&& token = Token()) {
    return stream_.write("stdin", std::move(bytes), std::forward<Token>(token));
  }
  void close_stdin() { stream_.end(); }

  // These do nothing once the command has ended.
  asio::awaitable<void> signal(const Signal& signal, CallOptions options = CallOptions()) const;
  asio::awaitable<void> resize(TerminalSize size, CallOptions options = CallOptions()) const;

  /// How the command ended. It discards any output that is left, and `read` cannot be used
  /// afterwards. Cancelling it leaves the command running.
  asio::awaitable<Outcome> wait();

  /// Kills the command's tree, unless it has already exited. Operations then throw `cancelled`.
  void cancel() noexcept { stream_.cancel(); }

  BELLHOP_TOKEN_OVERLOAD(read)
  BELLHOP_TOKEN_OVERLOAD(read_line)
  BELLHOP_TOKEN_OVERLOAD(signal, const)
  BELLHOP_TOKEN_OVERLOAD(resize, const)
  BELLHOP_TOKEN_OVERLOAD(wait)

 private:
  asio::awaitable<std::optional<Chunk>> read_chunk();

  Client client_;
  TypedStream<Outcome, methods::ExecStarted> stream_;
  detail::OutputLines lines_;
};

}  // namespace bellhop
