#pragma once

#include "harness/installation.hpp"

namespace bellhop::test {

/// The start of a script, which makes its folder a user's project.
inline std::string copy_project() { return "cp -r '" BELLHOP_SOURCE "/docs/examples/.' .\n"; }

/// Runs what was built from first.cpp against an agent.
inline void check_host(const std::string& host, const std::string& agent = BELLHOP_AGENT) {
  const RunningAgent running({}, {agent});
  CHECK(output_of({host, running.socket}) == "{\"ready\":true}\n" + output_of({"uname", "-a"}));
}

}  // namespace bellhop::test
