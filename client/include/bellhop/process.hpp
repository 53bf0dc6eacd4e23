#pragma once

#include <bellhop/client.hpp>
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

  std::int32_t pid() const { return started_.pid; }
  const std::string& job() const { return started_.job; }

  /// The next piece of "stdout" or "stderr", or nothing once the command has ended and all is read.
  /// A command whose output is not read is made to wait. Cancelling it loses no output.
  asio::awaitable<std::optional<Chunk>> read();

  /// Needs `Command::open_stdin`. Throws `closed` once the command has ended. Cancelling it may
  /// leave a part sent.
  asio::awaitable<void> write(std::string bytes);
  void close_stdin() { stream_.end(); }

  // These do nothing once the command has ended.
  asio::awaitable<void> signal(const Signal& signal, CallOptions options = CallOptions()) const;
  asio::awaitable<void> resize(TerminalSize size, CallOptions options = CallOptions()) const;

  /// How the command ended. It takes the place of `read`, and discards whatever output is left.
  /// Cancelling it leaves the command running.
  asio::awaitable<Outcome> wait();

  /// Kills the command's tree, unless it has already exited. Operations then throw `cancelled`.
  void cancel() noexcept { stream_.cancel(); }

 private:
  friend class Agent;
  Process(Client client, ClientStream stream);

  Client client_;
  ClientStream stream_;
  methods::ExecStarted started_;
};

}  // namespace bellhop
