#pragma once

#include "startup/handover.hpp"

#include <optional>
#include <string>
#include <vector>

namespace bellhop::agent {

using Words = std::vector<std::string>;

/// How this process was started: its arguments, whether it is PID 1, and any handover from an
/// update.
struct Invocation {
  Words arguments;
  bool is_machine_init = false;  ///< In a trial, whether the agent that asked for it is.
  std::optional<Handover> handover = {};

  /// The file of the handover, until the output of jobs has been taken from it.
  Fd handover_file = {};

  /// The text of the config file, if the boot or the agent before an update has already read it.
  std::optional<Bytes> config = {};
};

bool is_handed_over();

/// Completes `invocation`, if an earlier agent started this one. Throws if it cannot be understood.
void take_handover(Invocation& invocation);

}  // namespace bellhop::agent
