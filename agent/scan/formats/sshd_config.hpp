#pragma once

#include "scan/audit/audit.hpp"

#include <optional>
#include <string>
#include <vector>

namespace bellhop::agent::scan {

/// Part of a `Match` line, such as `User deploy,!root`.
struct Criterion {
  std::string attribute;  ///< In lower case.
  std::string patterns;
  auto operator<=>(const Criterion&) const = default;
};

/// One line of sshd's config.
struct SshdLine {
  std::string value;
  std::string path;
  std::size_t number = 0;  ///< 0 for a default, which stands in no line.

  /// Of the `Match` that it is under, and of those around the `Include` that led to it. Nothing
  /// outside any block, and empty under `Match all`.
  std::optional<std::vector<Criterion>> match = {};
};

/// The lines of sshd's config that set one keyword.
struct SshdConfig {
  std::string path;
  std::vector<SshdLine> lines;  ///< In the order in which sshd reads them.
};

/// The lines that set `keyword`, which is in lower case. Nothing if the image has no config.
std::optional<SshdConfig> read_sshd_config(Audit& audit, std::string_view keyword);

/// For a line that sshd would refuse.
void skip_line(Audit& audit, const SshdLine& line);

}  // namespace bellhop::agent::scan
