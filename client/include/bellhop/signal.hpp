#pragma once

#include <bellhop/detail/options.hpp>
#include <bellhop/methods/jobs.hpp>

#include <string>

namespace bellhop {

/// A signal for a command in the guest: `SIGTERM`, `"HUP"`, or `Signal(SIGKILL).tree()`.
class Signal : public detail::Options<methods::SignalParams> {
 public:
  Signal(int number) { values_.signal = number; }
  Signal(const std::string& name) { values_.signal = name; }
  Signal(const char* name) { values_.signal = name; }

  /// Also sends it to every process that the command has started.
  BELLHOP_SETTER(Signal, tree(), values_.tree = true)

  /// As `tree`, and if the command has finished, sends it to the processes that it left running.
  BELLHOP_SETTER(Signal, background(), values_.background = true)
};

}  // namespace bellhop
