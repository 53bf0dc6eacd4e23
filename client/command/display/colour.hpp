#pragma once

#include <unistd.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace bellhop::command {

/// A terminal colour. Its value is its number in an escape sequence.
enum class Colour : std::uint8_t {
  plain = 0,
  bold = 1,
  red = 31,
  green = 32,
  yellow = 33,
  blue = 34,
  cyan = 36,
};

/// Whether `fd` is a terminal that acts on escape sequences.
bool takes_escapes(int fd);

/// `text` in `colour` if `fd` is such a terminal and `NO_COLOR` is unset or empty, else as it is.
std::string paint(Colour colour, std::string_view text, int fd = STDOUT_FILENO);

}  // namespace bellhop::command
