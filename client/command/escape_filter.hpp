#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bellhop::command {

/// ssh's way out of a raw terminal, where Ctrl-C belongs to the guest: `~.` at the start of a line.
/// `~~` there is one tilde.
class EscapeFilter {
 public:
  /// Gives the keys to pass on, or nothing if the user wants out.
  std::optional<std::string> filter(std::string_view keys);

 private:
  bool at_line_start_ = true;
  bool after_tilde_ = false;
};

}  // namespace bellhop::command
