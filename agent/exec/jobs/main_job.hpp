#pragma once

#include "exec/jobs/jobs.hpp"

#include <atomic>

namespace bellhop::agent::exec {

/// The job `main`, from `--run`. It is a job like any other, and its output also goes to the
/// agent's own standard output and error.
class MainJob {
 public:
  using OnEnd = std::function<void(const Outcome& outcome)>;

  MainJob(asio::any_io_executor executor, Jobs& jobs)
      : executor_(std::move(executor)), jobs_(jobs) {}

  /// `on_end` is called once it has exited, and what it wrote until then is passed on.
  asio::awaitable<void> start(std::vector<std::string> words, OnEnd on_end);

  /// Used in place of `start` after an update, if the job was still recording. It first writes what
  /// the last agent had read from each channel but not written.
  void resume(std::shared_ptr<Job> job, std::vector<Bytes> unwritten, OnEnd on_end);

  /// Whether this command is the job, and more of its output may come.
  bool is_recording(pid_t pid) const { return is_active_ && process_->pid() == pid; }

  /// Used after an update for each pipe of a job that had finished. It writes the output that the
  /// last agent had read but not written, and then goes on copying from the pipe.
  void adopt(std::shared_ptr<OutputPipe> pipe, Chunk unwritten);

  /// The channel that `pipe` carries, or nothing if it belongs to another command.
  std::optional<std::string> channel_of(const OutputPipe& pipe) const;

  /// Sends SIGTERM to its process group.
  void terminate() const;

  /// Stops passing on the output of the children that it left.
  void close() const;

  /// For an update: reads and writes no more than it must, so that the rest stays in the pipes.
  void hold() { is_held_ = true; }

  /// Once it is held and no longer writing: what it has read from a channel and not passed on.
  const std::string& unwritten(std::string_view channel) const;

  /// True from `start` until `on_end` is called.
  bool is_active() const { return is_active_; }

  /// Whether a thread is writing its output. That can block for ever if nobody reads.
  bool is_writing() const { return writes_ > 0; }

 private:
  asio::awaitable<void> follow(std::shared_ptr<Job> job, std::vector<Bytes> unwritten,
                               OnEnd on_end);
  asio::awaitable<void> follow_pipe(std::shared_ptr<OutputPipe> pipe, Chunk first);
  asio::awaitable<void> echo(Chunk chunk);
  void write_unless_held(int descriptor, std::string& bytes) const;

  asio::any_io_executor executor_;
  Jobs& jobs_;
  std::shared_ptr<ChildProcess> process_;
  std::array<std::shared_ptr<OutputPipe>, 2> pipes_;
  bool is_active_ = false;
  std::atomic<bool> is_held_ = false;
  std::array<std::string, 2> unwritten_;
  Wakeup never_;
  std::size_t writes_ = 0;
  Workers writer_{"the output of main", 1};
};

}  // namespace bellhop::agent::exec
