#pragma once

#include "support/rate_limiter.hpp"

#include <bellhop/server_options.hpp>

namespace bellhop::rpc {

/// Passes a server's log lines to the user's callback, and ignores exceptions from that.
class ServerLog {
 public:
  explicit ServerLog(ServerOptions::Log callback) : callback_(std::move(callback)) {}

  void write(LogLevel level, std::string_view message) const;

  /// For an event that a peer can cause at will. Past a rate, the lines are only counted.
  void write_limited(LogLevel level, std::string_view message);

 private:
  ServerOptions::Log callback_;
  RateLimiter rate_{100, Duration(100)};
  std::uint64_t lines_left_out_ = 0;
};

}  // namespace bellhop::rpc
