#include "rpc/server/server_log.hpp"

#include <fmt/format.h>

namespace bellhop::rpc {

void ServerLog::write(LogLevel level, std::string_view message) const {
  try {
    if (callback_) callback_(level, message);
  } catch (...) {  // NOLINT(*-empty-catch)
    // The caller may be in the middle of closing a connection.
  }
}

void ServerLog::write_limited(LogLevel level, std::string_view message) {
  const Time now = Clock::now();
  if (rate_.due() > now) {
    ++lines_left_out_;
    return;
  }
  rate_.spend(now, 1);
  if (const std::uint64_t count = std::exchange(lines_left_out_, 0); count > 0) {
    write(LogLevel::warning, fmt::format("{} lines about peers were left out", count));
  }
  write(level, message);
}

}  // namespace bellhop::rpc
