#pragma once

#include "scan/audit/audit.hpp"
#include "scan/image/entry.hpp"

#include <span>
#include <string_view>
#include <variant>

namespace bellhop::agent::scan {

/// One check of a scan: its id, its advice, and the function that performs it.
struct Check {
  using Once = void (*)(Audit& audit);
  using ForEntry = void (*)(Audit& audit, Entry& entry);

  std::string_view id;

  /// It runs once, or for everything that the walk comes to.
  std::variant<Once, ForEntry> run;

  /// It names no path, since a redacted report holds it too.
  std::string_view fix;
};

std::span<const Check> files_checks();
std::span<const Check> accounts_checks();
std::span<const Check> secrets_checks();
std::span<const Check> ssh_checks();
std::span<const Check> clone_checks();
std::span<const Check> network_checks();
std::span<const Check> kernel_checks();
std::span<const Check> mounts_checks();

}  // namespace bellhop::agent::scan
