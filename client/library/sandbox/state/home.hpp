#pragma once

#include "library/sandbox/host/files.hpp"

namespace bellhop::sandbox {

/// From `BELLHOP_HOME`, `XDG_STATE_HOME` or `HOME`.
Path default_home();

/// Throws if another user could change the home, or if it has a format that this release does not
/// know. One that does not exist passes.
void check_home(const Path& home);

/// The same, and makes whatever it lacks.
void prepare_home(const Path& home);

}  // namespace bellhop::sandbox
