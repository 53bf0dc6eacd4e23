#include "runtime/log.hpp"

#include <bellhop/bytes.hpp>

#include <fmt/format.h>

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

namespace bellhop::agent {
namespace {

// In the order of `LogLevel`.
constexpr auto level_names = std::to_array<std::string_view>({"debug", "info", "warning", "error"});

}  // namespace

std::optional<LogLevel> parse_log_level(std::string_view name) {
  const auto* found = std::ranges::find(level_names, name);
  if (found == level_names.end()) return std::nullopt;
  return static_cast<LogLevel>(found - level_names.begin());
}

void Log::operator()(LogLevel level, std::string_view message) const {
  if (level < min_level_) return;
  std::string line = fmt::format("bellhop-agent: {}: {}",
                                 level_names[static_cast<std::size_t>(level)], printable(message));
  line.resize(std::min<std::size_t>(line.size(), PIPE_BUF - 1));  // What a writable pipe will take.
  line += '\n';

  pollfd output{STDERR_FILENO, POLLOUT, 0};
  // A child's exit can interrupt a write to a terminal, even one that has room.
  while (::poll(&output, 1, 0) == 1 && ::write(STDERR_FILENO, line.data(), line.size()) < 0 &&
         errno == EINTR) {
  }
}

}  // namespace bellhop::agent
