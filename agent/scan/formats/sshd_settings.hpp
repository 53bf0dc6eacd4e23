#pragma once

#include "scan/formats/sshd_config.hpp"

namespace bellhop::agent::scan {

/// A yes-or-no keyword of sshd's config, and how to evaluate it.
struct SshdSetting {
  std::string_view keyword;  ///< In lower case.
  bool is_yes_by_default = false;
  bool is_about_root = false;  ///< Only logins with uid 0 count, and there are more values.
  bool is_global = false;  ///< No `Match` but `all` may hold it, and that does not put it first.
};

/// The lines that make a setting yes for some connection, or nothing if there is no config.
///
/// For one connection, the first line under a `Match` that applies wins, and else the first that is
/// under none. Where the image cannot tell whether a `Match` ever applies, it is taken to.
std::optional<std::vector<SshdLine>> lines_saying_yes(Audit& audit, const SshdSetting& setting);

}  // namespace bellhop::agent::scan
