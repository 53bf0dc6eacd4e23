#pragma once

#include "support/fd.hpp"

#include <bellhop/methods/exec.hpp>

namespace bellhop::agent::exec {

struct Terminal {
  Fd master;
  Fd slave;
};

Terminal open_terminal(TerminalSize size, std::optional<uid_t> owner);

/// The kernel then sends SIGWINCH to the foreground.
void set_terminal_size(const Fd& terminal, TerminalSize size);

/// What to type for the reader to see end of file, if `last` was typed last.
std::string end_of_file_keys(int master, char last);

}  // namespace bellhop::agent::exec
