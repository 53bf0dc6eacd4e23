#pragma once

#include "support/time.hpp"

#include <bellhop/client_options.hpp>

namespace bellhop {

/// One deadline, shared by the calls of an operation.
class SharedDeadline {
 public:
  explicit SharedDeadline(std::optional<Duration> deadline) {
    if (deadline) end_ = expiry(Clock::now(), *deadline);
  }

  CallOptions next_call() const {
    if (!end_) return {};
    return CallOptions().deadline(time_left(*end_));
  }

  bool has_run_out() const { return end_ && Clock::now() >= *end_; }

 private:
  std::optional<Time> end_;
};

}  // namespace bellhop
