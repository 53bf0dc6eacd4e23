#pragma once

#include <bellhop/methods/exec.hpp>

#include <optional>

namespace bellhop::command {

/// The size of the first standard stream that is a terminal and knows its size.
std::optional<TerminalSize> local_terminal_size();

/// If standard input is a terminal, a process in the background stops here until it is not.
void wait_for_foreground();

/// Holds the terminal on standard input in raw mode. The old mode is restored by the destructor,
/// and before any signal that can be caught ends the process. Only one may exist at a time.
class RawMode {
 public:
  RawMode();
  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode();

  /// Restores the old mode, before an exit that runs no destructor.
  static void leave();

  /// Sets raw mode again after the process was stopped, since the shell has then set its own modes.
  /// It does nothing if there is no instance.
  static void enter_again();
};

/// Ends the process by `signal`, with the terminal put back.
[[noreturn]] void die_of(int signal);

bool is_ignored(int signal);

}  // namespace bellhop::command
