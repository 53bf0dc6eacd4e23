#pragma once

#include <bellhop/error.hpp>

namespace bellhop::command {

inline constexpr int exit_refused = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_unreached = 3;

/// For a subcommand that passes on the status of a guest's command, and so cannot use those above.
inline constexpr int exit_own_failure = 125;
inline constexpr int exit_timed_out = 124;  // As `timeout` has it.

// As the shell has them.
inline constexpr int exit_not_runnable = 126;
inline constexpr int exit_not_found = 127;

/// Whether the error is one for `exit_unreached`, and not a refusal. A timeout is one even if the
/// agent answered with it, since both sides enforce a deadline and either may be first.
inline bool counts_as_unreached(const Error& error) {
  switch (error.errc()) {
    case Errc::unreachable:
    case Errc::disconnected:
    case Errc::stopped:
    case Errc::bad_reply:
    case Errc::timeout: return true;
    default: return false;
  }
}

}  // namespace bellhop::command
