#pragma once

#include "exec/output_pipe.hpp"
#include "exec/spawn.hpp"
#include "runtime/reaper.hpp"
#include "support/wakeup.hpp"

#include <bellhop/chunk.hpp>
#include <bellhop/methods/exec.hpp>

#include <boost/asio/steady_timer.hpp>

#include <array>
#include <memory>

namespace bellhop::agent::exec {

class TreeKiller;

/// A command that has started: its input, its output, its timeout and its end.
class Execution : public std::enable_shared_from_this<Execution> {
 public:
  Execution(const asio::any_io_executor& executor, Child child, Reaper& reaper, TreeKiller& killer);

  pid_t pid() const { return pid_; }

  /// Zero is none.
  void set_timeout(Duration timeout);
  void on_exit(const Exit& exit);

  /// The next piece of output, or nothing once the command has exited and all that it wrote until
  /// then has been read.
  asio::awaitable<std::optional<Chunk>> read();

  /// Input that the command will no longer take is dropped.
  asio::awaitable<void> write_input(std::string bytes);
  void close_input();

  bool has_exited() const { return exited_; }

  /// Calls `notify` when it exits, or at once if it has.
  void when_exited(std::function<void(const Outcome& outcome)> notify);

  /// Once it has exited.
  const Outcome& outcome() const { return outcome_; }

  /// Nobody is listening any more: kills the tree if the command still runs.
  void abandon();

 private:
  std::optional<Chunk> take_output();
  bool kill();

  Reaper& reaper_;
  TreeKiller& killer_;
  pid_t pid_;
  Time started_;
  asio::posix::stream_descriptor input_;
  std::array<std::shared_ptr<OutputPipe>, 2> outputs_;
  std::size_t turn_ = 1;
  asio::steady_timer timeout_;
  Wakeup changed_;
  std::function<void(const Outcome& outcome)> when_exited_;
  bool timed_out_ = false;
  bool exited_ = false;
  Outcome outcome_;
};

/// A call's hold on its command. However the call ends, the command does not outlive it.
class Tether {
 public:
  Tether() = default;
  explicit Tether(std::shared_ptr<Execution> execution) : execution_(std::move(execution)) {}
  Tether(Tether&&) noexcept = default;
  Tether& operator=(Tether&&) = delete;
  ~Tether() {
    if (execution_) execution_->abandon();
  }

  Execution* operator->() const { return execution_.get(); }
  const std::shared_ptr<Execution>& execution() const { return execution_; }

 private:
  std::shared_ptr<Execution> execution_;
};

}  // namespace bellhop::agent::exec
