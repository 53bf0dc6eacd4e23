#pragma once

#include "harness/scripted.hpp"

namespace bellhop::test {

/// Greets a host as an agent would, and answers each request with the lie of this name, until the
/// host hangs up. Both the command and the Python client are tested against these.
void tell_lie(ScriptedPeer& host, const std::string& name);

}  // namespace bellhop::test
