#include "library/reconnect_policy.hpp"

#include "harness/loop.hpp"

namespace bellhop::test {
namespace {

Error stopped() { return {Errc::stopped, "the agent is stopping"}; }

TEST_CASE("an operation on a job outlasts any number of updates that are far apart") {
  ReconnectPolicy retry;
  Time now = Clock::now();
  for (int update = 0; update < 3; ++update) CHECK_NOTHROW(retry.check(stopped(), now += 1min));

  // The last update is over, so a reset is not taken for the agent's end.
  CHECK_NOTHROW(retry.check(Error(Errc::disconnected, "reset"), now += 1min));
  CHECK_NOTHROW(retry.check(Error(Errc::unreachable, "paused"), now += 25ms));
}

TEST_CASE("an operation on a job gives up on an agent that keeps saying that it stops") {
  ReconnectPolicy retry;
  Time now = Clock::now();
  const auto try_for_a_minute = [&] {
    for (int attempt = 0; attempt < 2400; ++attempt) retry.check(stopped(), now += 25ms);
  };
  CHECK(failure_of(try_for_a_minute).name() == "stopped");
}

TEST_CASE("an operation on a job ends if the agent cannot be reached after it has stopped") {
  ReconnectPolicy retry;
  const Time start = Clock::now();
  retry.check(stopped(), start);
  CHECK(failure_of([&] { retry.check(Error(Errc::unreachable, "gone"), start + 5s); }).name() ==
        "stopped");
}

}  // namespace
}  // namespace bellhop::test
