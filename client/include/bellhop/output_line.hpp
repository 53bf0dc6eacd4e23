#pragma once

#include <cstdint>
#include <string>

namespace bellhop {

/// A line of a command's output, from `read_line`.
struct OutputLine {
  std::string channel;  ///< "stdout" or "stderr".
  std::string text;     ///< Without the newline.
  /// False if no newline followed: at the end of the output, before bytes that were lost, and for
  /// each part of a line that is over 1 MiB.
  bool is_complete = true;
  /// For a job: how many bytes of the channel, just before this line, the agent no longer had.
  std::uint64_t lost = 0;
};

}  // namespace bellhop
