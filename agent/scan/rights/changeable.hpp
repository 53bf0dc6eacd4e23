#pragma once

#include "scan/audit/audit.hpp"

#include <span>

namespace bellhop::agent::scan {

/// Reports whatever lets a user other than root change one of `places`, or a file in one, or make
/// one that is missing. That may be the file, or any directory or link on the way to it.
///
/// `role` ends the sentence: "which root runs".
void find_changeable(Audit& audit, std::span<const std::string_view> places, std::string_view role);

}  // namespace bellhop::agent::scan
