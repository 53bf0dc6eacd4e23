#include "command/display/status_line.hpp"

#include "command/display/colour.hpp"
#include "command/display/local_terminal.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <iostream>

namespace bellhop::command {

StatusLine::StatusLine() : is_terminal_(takes_escapes(STDERR_FILENO)) {}

bool StatusLine::is_wanted() const {
  if (!is_terminal_) return false;
  const pid_t front = ::tcgetpgrp(STDERR_FILENO);
  return front <= 0 || front == ::getpgrp();
}

std::size_t StatusLine::width() {
  return local_terminal_size().value_or(TerminalSize{24, 80}).cols - 1U;
}

void StatusLine::draw(std::string_view text) {
  std::cerr << fmt::format("\r{}\x1b[K", text.substr(0, width()));
  is_drawn_ = true;
}

void StatusLine::wipe() {
  if (std::exchange(is_drawn_, false)) std::cerr << "\r\x1b[K";
}

}  // namespace bellhop::command
