#include "runtime/log.hpp"

#include <bellhop/bytes.hpp>

#include <boost/describe/enum_from_string.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>

namespace bellhop::agent {

namespace {

std::atomic<bool> log_file_is_frozen = false;  // NOLINT(*-global-variables)

}  // namespace

void Log::set_files_frozen(bool are_frozen) {
  struct stat output{};
  log_file_is_frozen =
      are_frozen && ::fstat(STDERR_FILENO, &output) == 0 && S_ISREG(output.st_mode);
}

std::optional<LogLevel> parse_log_level(std::string_view name) {
  LogLevel level{};
  if (!boost::describe::enum_from_string(std::string(name).c_str(), level)) return std::nullopt;
  return level;
}

void Log::operator()(LogLevel level, std::string_view message) const {
  if (level < min_level_ || log_file_is_frozen) return;
  std::string line = fmt::format("bellhop-agent: {}: {}",
                                 boost::describe::enum_to_string(level, ""), printable(message));
  line.resize(std::min<std::size_t>(line.size(), PIPE_BUF - 1));  // What a writable pipe will take.
  line += '\n';

  pollfd output{STDERR_FILENO, POLLOUT, 0};
  // A child's exit can interrupt a write to a terminal, even one that has room.
  while (::poll(&output, 1, 0) == 1 && ::write(STDERR_FILENO, line.data(), line.size()) < 0 &&
         errno == EINTR) {
  }
}

}  // namespace bellhop::agent
