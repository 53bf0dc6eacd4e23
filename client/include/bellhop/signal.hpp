#pragma once

#include <bellhop/detail/access.hpp>
#include <bellhop/methods/jobs.hpp>

#include <string>
#include <utility>

namespace bellhop {

/// A signal for a command in the guest: `SIGTERM`, `"HUP"`, or `Signal(SIGKILL).tree()`.
class Signal {
 public:
  Signal(int number) { params_.signal = number; }
  Signal(const std::string& name) { params_.signal = name; }
  Signal(const char* name) { params_.signal = name; }

  /// Sends it to all that the command has started too.
  Signal& tree() & {
    params_.tree = true;
    return *this;
  }
  Signal tree() && { return std::move(tree()); }

 private:
  friend struct detail::Access;
  methods::SignalParams params_;
};

}  // namespace bellhop
