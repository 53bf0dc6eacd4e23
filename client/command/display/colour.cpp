#include "command/display/colour.hpp"

#include "os/posix.hpp"

#include <fmt/format.h>

namespace bellhop::command {

bool takes_escapes(int fd) { return ::isatty(fd) == 1 && environment_variable("TERM") != "dumb"; }

std::string paint(Colour colour, std::string_view text, int fd) {
  const bool is_wanted = colour != Colour::plain && !text.empty() &&
                         environment_variable("NO_COLOR").empty() && takes_escapes(fd);
  if (!is_wanted) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

}  // namespace bellhop::command
