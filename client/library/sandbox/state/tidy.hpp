#pragma once

#include "library/sandbox/state/sandboxes.hpp"
#include "library/sandbox/state/templates.hpp"

namespace bellhop::sandbox {

/// Removes what killed programs have left in a home, and builds that have lost their name. It can
/// block.
inline void tidy_home(const Path& home) {
  remove_abandoned_sandboxes(home);
  remove_unused_builds(home);
}

}  // namespace bellhop::sandbox
