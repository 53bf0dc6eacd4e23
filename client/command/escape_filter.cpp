#include "escape_filter.hpp"

#include <utility>

namespace bellhop::command {

std::optional<std::string> EscapeFilter::filter(std::string_view keys) {
  std::string passed;
  for (const char key : keys) {
    if (std::exchange(after_tilde_, false)) {
      if (key == '.') return std::nullopt;
      if (key != '~') passed += '~';
    } else if (at_line_start_ && key == '~') {
      after_tilde_ = true;
      continue;
    }
    passed += key;
    at_line_start_ = key == '\r' || key == '\n';
  }
  return passed;
}

}  // namespace bellhop::command
