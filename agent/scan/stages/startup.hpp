#pragma once

#include "scan/entry.hpp"

namespace bellhop::agent::scan {

/// The check for what root runs unasked: start-up scripts, units and cron files.
void writable_startup(Audit& audit, Entry& entry);

}  // namespace bellhop::agent::scan
