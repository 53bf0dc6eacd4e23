#pragma once

#include "scan/image/entry.hpp"

namespace bellhop::agent::scan {

/// The check that knows a private key by its contents.
void private_key(Audit& audit, Entry& entry);

}  // namespace bellhop::agent::scan
