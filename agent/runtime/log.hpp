#pragma once

#include <bellhop/server_options.hpp>

#include <optional>
#include <string_view>

namespace bellhop::agent {

std::optional<LogLevel> parse_log_level(std::string_view name);

/// Writes lines to standard error.
class Log {
 public:
  explicit Log(LogLevel minimum) : min_level_(minimum) {}

  /// Drops the line if nobody is reading: a peer must not stall the agent by filling its log.
  void operator()(LogLevel level, std::string_view message) const;

  /// While this is set, every log drops its lines if standard error is a file. A write to a frozen
  /// file system would stop the event loop, and so the thaw.
  static void set_files_frozen(bool are_frozen);

 private:
  LogLevel min_level_;
};

}  // namespace bellhop::agent
