#pragma once

#include "scan/audit.hpp"

#include <functional>

namespace bellhop::agent::scan {

/// Shows `visit` each line that sudo would read, with the path of its file. Continued lines are
/// joined, comments are gone, and includes are followed.
void for_each_sudoers_line(
    Audit& audit, const std::function<void(std::string_view line, std::string_view path)>& visit);

}  // namespace bellhop::agent::scan
