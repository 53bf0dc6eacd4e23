#pragma once

#include "scan/audit/audit.hpp"

#include <functional>
#include <string_view>

namespace bellhop::agent::scan {

/// A permission to use sudo with no password.
struct SudoWaiver {
  std::string_view user;  ///< As sudo spells it: "dev", "%wheel", "#1000", "ALL" or an alias.
  std::string_view path;  ///< Of the file that gives it.

  /// Otherwise it covers only particular programs, none of which is known to run others.
  bool covers_any_command;
};

/// Calls `visit` for each such permission, in the order of the files, except for root's own.
void for_each_sudo_waiver(Audit& audit, const std::function<void(const SudoWaiver&)>& visit);

}  // namespace bellhop::agent::scan
