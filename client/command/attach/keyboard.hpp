#pragma once

#include "os/fd.hpp"

namespace bellhop::command {

/// Gives the keys of a raw terminal to read, less ssh's escape: `~.` at the start of a line ends
/// this process, and `~~` there is one tilde.
///
/// Ctrl-C belongs to the guest, so this is the user's one way out. It has a thread for the rest of
/// the process's life, so that it works whatever else is waiting.
Fd watch_keyboard();

}  // namespace bellhop::command
