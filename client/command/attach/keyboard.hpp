#pragma once

#include "os/fd.hpp"

namespace bellhop::command {

/// Reads a raw terminal, and handles ssh's escape: `~.` at the start of a line ends this process,
/// and `~~` there is one tilde.
///
/// Ctrl-C is passed to the guest, so the escape is the only way to leave. It has a thread for the
/// rest of the process's life, so that it works whatever else is blocked.
Fd watch_keyboard();

}  // namespace bellhop::command
