#pragma once

#include "exec/jobs/input_writers.hpp"
#include "exec/jobs/output_buffer.hpp"
#include "exec/process/child_process.hpp"

#include <bellhop/methods/jobs.hpp>

namespace bellhop::agent::exec {

/// A command that outlives connections: it records its output for any number of readers.
class Job {
 public:
  /// Gets a copy of each piece of output. No more output is read until it completes.
  using Echo = std::function<asio::awaitable<void>(Chunk chunk)>;

  Job(const methods::StartParams& params, std::size_t buffer_bytes, RunningClock& clock);

  /// Takes over a job of an earlier agent. `file` holds its output, if any was saved.
  Job(const SavedCommand& saved, const Fd& file, std::shared_ptr<ChildProcess> process,
      std::size_t buffer_bytes, RunningClock& clock);

  /// Fills in the fingerprint, the totals, and whether it takes input.
  void summarize(FinishedJob& summary) const;

  /// For an update, which must follow at once: fills in the rest, and moves its output to `file`.
  void save(SavedCommand& saved, const Fd& file);

  /// Whether `params` describe this job's command.
  bool is_same(const methods::StartParams& params) const;

  // Its name is taken before its command starts, so that a retry finds it even then.
  void on_start(std::shared_ptr<ChildProcess> process);
  void on_failure(std::exception_ptr error);

  void on_exit();

  /// Waits until the command has started. Throws its error if it could not.
  asio::awaitable<void> wait_for_start();

  /// Null until it has started.
  const std::shared_ptr<ChildProcess>& process() const { return process_; }
  bool has_exited() const { return process_ && process_->has_exited(); }

  /// Whether more of its output may come.
  bool is_recording() const { return !complete_; }

  /// Records until the output ends, and calls `on_growth` after each piece. `echo` may be null.
  asio::awaitable<void> record(std::function<void()> on_growth, Echo echo);

  /// The next piece of output after `cursor`, or nothing at the end.
  asio::awaitable<std::optional<Chunk>> read(OutputBuffer::Cursor& cursor);

  /// Kills the command if it still runs, and frees its output.
  void drop();

  /// The memory that it counts against `JobMemory`. A lossless job reserves its maximum from the
  /// start.
  std::size_t cost() const;
  std::size_t reserved() const { return complete_ ? 0 : reserved_; }

  /// Whether dropping it would break the promise of `lossless`.
  bool owes_output() const { return reserved() > 0 || output_buffer_.owes_output(); }

  /// Whether it is lossless, and a reader that lost its connection may still ask for the last
  /// output again.
  bool may_be_resumed() const;

  OutputBuffer& output_buffer() { return output_buffer_; }
  InputWriters& writers() { return writers_; }
  bool takes_input() const { return takes_input_; }

 private:
  std::size_t room() const;

  RunningClock& clock_;
  std::string fingerprint_;
  bool takes_input_;
  std::size_t reserved_ = 0;
  std::shared_ptr<ChildProcess> process_;
  std::exception_ptr failure_;
  OutputBuffer output_buffer_;
  InputWriters writers_;
  bool complete_ = false;
  Time last_active_;  // When it was last read, or exited.
  Wakeup changed_;
  Wakeup room_made_;
};

}  // namespace bellhop::agent::exec
