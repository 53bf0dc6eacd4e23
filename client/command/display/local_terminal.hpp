#pragma once

#include <bellhop/methods/exec.hpp>

#include <optional>

namespace bellhop::command {

/// Of the first standard stream that is a terminal and knows its size.
std::optional<TerminalSize> local_terminal_size();

/// If standard input is a terminal, a process in the background stops here until it is not.
void wait_for_foreground();

/// Holds the terminal on standard input in raw mode. It is put back when this goes, and before any
/// signal that can be caught ends the process. One at a time.
class RawMode {
 public:
  RawMode();
  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode();

  /// For a way out that runs no destructor.
  static void leave();

  /// After a stop, during which the shell has set its own modes. Does nothing without an instance.
  static void enter_again();
};

/// Ends the process by `signal`, with the terminal put back.
[[noreturn]] void die_of(int signal);

bool is_ignored(int signal);

}  // namespace bellhop::command
