#include "vm/guest.hpp"

#include <boost/asio/detached.hpp>

namespace bellhop::test {
namespace {

/// A grandchild in a session of its own, whose clean-up takes a while and must be seen to its end.
std::string tidy_grandchild(const std::string& work) {
  return "setsid sh -c 'trap \"" + work +
         "; echo cleaned up >/dev/console; exit\" TERM; "
         "sleep 600 & echo armed; wait' & wait";
}

TEST_CASE_FIXTURE(Guest, "shutdown lets a grandchild finish its clean-up, and waits no longer") {
  Process command = begin("trap '' TERM; (trap - TERM; " + tidy_grandchild("sleep 1") + ")");
  SUBCASE("while its caller stays") {
    loop.wait(agent().shutdown_machine(1h));
    CHECK(loop.wait(command.wait()).exit_code == 128 + 15);
  }
  SUBCASE("although its caller hangs up") {
    loop.wait(agent().shutdown_machine(1h));
    agent().close();
    loop.settle();
  }
  CHECK(last_words() == Contains("cleaned up"));
}

TEST_CASE_FIXTURE(Guest, "shutdown ends the VM although a process ignores it") {
  const Folder keys;
  image_key().save(keys / "key");
  const Process stubborn = begin("trap '' TERM; echo; while :; do sleep 600; done");
  output_of({BELLHOP_COMMAND, "-c", address(), "-k", keys / "key", "shutdown", "--grace", "100ms"});
  CHECK(last_words() == Contains("Power down"));
}

TEST_CASE_FIXTURE(Guest, "the guest's own poweroff is an orderly shutdown too") {
  const Process command = begin(tidy_grandchild("true"));
  loop.wait(agent().notify("exec", params("cmd", "poweroff")));
  loop.settle();
  const std::string console = last_words();
  CHECK(console == Contains("ending the VM on SIGUSR2"));
  CHECK(console == Contains("cleaned up"));
}

TEST_CASE_FIXTURE(Guest, "a command that starts as the shutdown does is told too") {
  agent();
  loop.inside([&] {  // Both in one write.
    agent().call("exec", params("cmd", "sleep", "args", Words{"600"}), asio::detached);
    agent().call("machine.shutdown", params("grace_ms", 3'600'000), asio::detached);
  });
  CHECK(last_words() == Contains("Power down"));
}

}  // namespace
}  // namespace bellhop::test
