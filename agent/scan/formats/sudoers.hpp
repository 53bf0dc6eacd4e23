#pragma once

#include "scan/audit/audit.hpp"

#include <map>
#include <string>
#include <vector>

namespace bellhop::agent::scan {

/// A member of a list of users or of commands.
struct SudoMember {
  std::string name;  ///< Such as "dev", "%wheel", "#1000", "/bin/ls", "ALL" or an alias.
  std::string arguments = {};
  bool is_negated = false;

  /// For a command: the user may choose its environment or its root directory.
  bool lets_user_choose_code = false;
};
using SudoList = std::vector<SudoMember>;
using SudoAliases = std::map<std::string, SudoList>;

/// A rule or a `Defaults` line by which these users run these commands with no password.
struct SudoGrant {
  std::string path;
  SudoList users;
  SudoList commands;
};

/// The parts of an image's sudoers files that the scan needs.
struct Sudoers {
  std::vector<SudoGrant> grants;
  SudoAliases user_aliases;
  SudoAliases command_aliases;
};

/// Reads the image's sudoers as sudo would, with its includes.
Sudoers read_sudoers(Audit& audit);

}  // namespace bellhop::agent::scan
