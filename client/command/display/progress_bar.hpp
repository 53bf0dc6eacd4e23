#pragma once

#include "command/display/status_line.hpp"
#include "support/time.hpp"

#include <bellhop/transfer.hpp>

#include <deque>

namespace bellhop::command {

/// How far a transfer has come, as a `StatusLine`.
class ProgressBar {
 public:
  /// If the total of entries is zero, the size is unknown, and it shows only the bytes and the
  /// rate.
  void show(const TransferProgress& progress);

 private:
  struct Sample {
    Time time;
    TransferProgress progress;
  };

  std::string describe(std::size_t width) const;

  StatusLine line_;
  std::deque<Sample> recent_;
};

}  // namespace bellhop::command
