#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop::agent::scan {

/// Leave to use sudo with no password.
struct Waiver {
  std::vector<std::string> users;  ///< As sudo spells them: "dev", "%wheel", "#1000" or "ALL".

  /// Whether all that it covers is given by its path. An alias could stand for anything.
  bool is_for_named_programs = false;
};

/// What one line of sudoers waives, by a rule or by `Defaults`.
std::optional<Waiver> waiver_in(std::string_view line);

}  // namespace bellhop::agent::scan
