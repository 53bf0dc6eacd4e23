#pragma once

#include "os/fd.hpp"
#include "support/time.hpp"

#include <bellhop/methods/exec.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/asio/steady_timer.hpp>

#include <memory>

namespace bellhop::agent::exec {

/// The two ends of a pseudo-terminal.
struct Pty {
  Fd master;
  Fd slave;
};

/// Opens a pseudo-terminal for a command to run on.
Pty open_pty(TerminalSize size, std::optional<uid_t> owner);

/// Opens a pseudo-terminal that has the size of `model` and passes output through unchanged. Gives
/// nothing if `model` is not a terminal, or none can be opened.
std::optional<Pty> open_pty_like(int model);

/// A running command's terminal. It holds the slave open, or a command that closes its streams and
/// opens /dev/tty later would seem to have ended its output.
class Terminal : public std::enable_shared_from_this<Terminal> {
 public:
  Terminal(const asio::any_io_executor& executor, Pty pty)
      : pty_(std::move(pty)), timer_(executor) {}

  /// The kernel then sends SIGWINCH to the foreground.
  void resize(TerminalSize size) const;

  /// Types the end-of-file character. One is good for one read, and is lost if the reader switches
  /// to raw mode first, as a shell's line editor does. So it is typed again whenever the reader has
  /// nothing, though only once in a row in raw mode, where it may be a key like any other.
  void type_end_of_file();

  /// Stops sending the end-of-file character, because more input follows.
  void resume_input() { at_end_ = false; }

  bool input_has_ended() const { return at_end_; }

  /// After an update: goes on as after `type_end_of_file`, which the last agent has called.
  void keep_input_ended();

  const Pty& pty() const { return pty_; }

 private:
  void look(bool is_first);

  Pty pty_;
  asio::steady_timer timer_;
  Duration pause_{};
  bool at_end_ = false;
  bool last_was_raw_ = false;
};

}  // namespace bellhop::agent::exec
