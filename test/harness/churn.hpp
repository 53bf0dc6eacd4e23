#pragma once

#include "harness/loop.hpp"

#include <bellhop/agent.hpp>

namespace bellhop::test {

/// Runs 1,000 commands of every kind, several at a time, and ends them in every way. The agent must
/// then have the descriptors that it had before, no other child, and no other command's cgroup.
/// `dial` makes the connections that are dropped.
void check_churn_leaves_nothing(Loop& loop, const Agent& agent, const std::function<Agent()>& dial);

}  // namespace bellhop::test
