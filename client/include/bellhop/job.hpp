#pragma once

#include <bellhop/client.hpp>
#include <bellhop/detail/output_lines.hpp>
#include <bellhop/methods/jobs.hpp>
#include <bellhop/signal.hpp>

#include <array>

namespace bellhop {

/// A piece of a job's output.
struct JobChunk : Chunk {
  /// How many bytes of its channel, just before it, the agent no longer had. A loss at the very end
  /// comes as a piece with no bytes.
  std::uint64_t lost = 0;
};

/// A command that outlives connections, and this handle too.
///
/// When the connection is reset or the agent is updated, `read`, `wait`, `write` and `close_stdin`
/// wait for the guest as `connect` does and go on where they were, with no byte repeated. If one
/// fails, the job is untouched, and reading may be tried again.
///
/// Any thread may use it, with one `read` or `wait` and one `write` or `close_stdin` at a time. It
/// must stay in place while an operation on it is pending.
class Job {
 public:
  /// How far each channel has been read.
  struct Position {
    std::uint64_t out = 0;
    std::uint64_t err = 0;
  };

  /// An empty job, on which every operation fails with `closed`.
  Job() noexcept;
  /// For the library's own use.
  Job(methods::StartResult identity, Client client, bool has_terminal, Position from);
  static asio::awaitable<Job> attach(Job job, CallOptions options);

  asio::any_io_executor get_executor() const { return client_.get_executor(); }
  const std::string& name() const { return identity_.job; }
  std::int32_t pid() const { return identity_.pid; }
  bool has_terminal() const { return has_terminal_; }

  /// False if the job was there before this handle.
  bool started() const { return identity_.started; }

  /// For `Agent::attach`, perhaps in another process. Not during a read.
  Position position() const { return {offsets_[0] - lines_.size(0), offsets_[1] - lines_.size(1)}; }

  /// The next piece of "stdout" or "stderr", or nothing once the job has ended and all is read.
  /// Cancelling it loses no output.
  asio::awaitable<std::optional<JobChunk>> read();

  /// The same, a line at a time. It may be mixed with `read`.
  asio::awaitable<std::optional<OutputLine>> read_line();

  /// How the job ended. It takes the place of `read`, and discards whatever output is left.
  asio::awaitable<Outcome> wait();

  /// Needs `Command::open_stdin`. Returns once the job's input has the bytes, and throws `closed`
  /// if that takes no more. Cancelling it may leave a part written.
  asio::awaitable<void> write(std::string bytes);
  asio::awaitable<void> close_stdin();

  // These are sent once, as any call is, and do nothing to a job that has ended.
  asio::awaitable<void> signal(const Signal& signal, CallOptions options = CallOptions()) const;
  asio::awaitable<void> resize(TerminalSize size, CallOptions options = CallOptions()) const;

  BELLHOP_TOKEN_OVERLOAD(read)
  BELLHOP_TOKEN_OVERLOAD(read_line)
  BELLHOP_TOKEN_OVERLOAD(wait)
  BELLHOP_TOKEN_OVERLOAD(write)
  BELLHOP_TOKEN_OVERLOAD(close_stdin)
  BELLHOP_TOKEN_OVERLOAD(signal, const)
  BELLHOP_TOKEN_OVERLOAD(resize, const)

 private:
  asio::awaitable<void> open(CallOptions options);
  asio::awaitable<std::optional<JobChunk>> read_chunk();
  asio::awaitable<std::optional<JobChunk>> read_attached();
  std::optional<JobChunk> track_offset(Chunk chunk);
  std::optional<JobChunk> loss_at_end();
  asio::awaitable<void> send_input(std::string bytes, bool end);

  Client client_;
  methods::StartResult identity_;
  bool has_terminal_ = false;

  std::optional<ClientStream> stream_;
  std::array<std::uint64_t, 2> offsets_{};
  std::optional<methods::AttachResult> ending_;

  detail::OutputLines lines_;
  std::string writer_;
  std::uint64_t pieces_written_ = 0;
};

}  // namespace bellhop
