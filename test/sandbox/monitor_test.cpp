// The monitor, with a shell script in the place of a VMM.
#include "harness/sandboxes.hpp"
#include "library/sandbox/state/home.hpp"
#include "library/sandbox/state/record.hpp"
#include "library/sandbox/state/sandboxes.hpp"
#include "library/sandbox/vmm/monitor_link.hpp"

#include <fmt/format.h>

#include <fcntl.h>

#include <csignal>

namespace bellhop::test {
namespace {

struct Monitored : SandboxShell {
  void start(const std::string& script, const std::string& device = {}) {
    sandbox::prepare_home(home);
    const auto locked = sandbox::LockedDirectory::create(home + "/sandboxes");
    directory = locked.path();
    sandbox::make_private_directory(directory / "vm");
    sandbox::write_record(directory,
                          SandboxInfo{.id = locked.name(), .address = {}, .key = {}, .from = {}});
    sandbox::MonitorSpec spec{.vmm = {"/bin/sh", "-c", script}};
    if (!device.empty()) spec.device = {"/bin/sh", "-c", device};
    link.emplace(locked, spec);
  }

  void start_sleeping() {
    start("exec sleep 600");
    poll_until([&] { return !processes("sleep").empty(); });
  }

  void detach() {
    link->detach();
    link.reset();
  }

  std::string wait_for_reason() const {
    poll_until([&] { return sandbox::why_stopped(directory).has_value(); });
    return sandbox::why_stopped(directory).value();
  }

  sandbox::Path directory;
  std::optional<sandbox::MonitorLink> link;
  Loop loop;
};

TEST_CASE_FIXTURE(Monitored, "a sandbox goes with its creator, unless it is detached") {
  start_sleeping();
  SUBCASE("dropped") {
    link.reset();
    CHECK(list().empty());
  }
  SUBCASE("at its ttl") {
    link->start_ttl(1ms);
    detach();
  }
  SUBCASE("deleted") {
    detach();
    CHECK(list().at(0).at("running") == true);
    CHECK(loop.wait(sandbox::remove_sandbox(directory)));
    CHECK(leftovers() == "");
    CHECK_FALSE(loop.wait(sandbox::remove_sandbox(directory)));
  }
  poll_until([&] { return leftovers().empty(); });
}

TEST_CASE_FIXTURE(Monitored, "the monitor notes why a VM ended, and then needs no process") {
  std::string expected;
  SUBCASE("in order") {
    start("true", "echo ready; exec sleep 600");
    expected = "the guest shut down";
  }
  SUBCASE("by a panic") {
    start("printf '[1.0] Kernel panic - not syncing: no init\\r\\nmore'");
    expected = "the guest panicked (Kernel panic - not syncing: no init)";
  }
  SUBCASE("by a halt") {
    start("printf '[1.0] reboot: System halted\\r\\n'; exec sleep 600");
    expected = "the guest halted";
  }
  SUBCASE("by a signal") {
    start("kill -9 $$");
    expected = "the VMM died of SIGKILL";
  }
  SUBCASE("by its device") {
    start("exec sleep 600", "exit 3");
    expected = "the vsock device exited with status 3";
  }
  SUBCASE("by the end of its monitor") {
    start_sleeping();
    link->detach();
    ::kill(processes("bellhop-monitor").at(0), SIGTERM);
    expected = "its monitor was told to stop, as when the host shuts down";
  }
  SUBCASE("by the death of its monitor") {
    start_sleeping();
    ::kill(processes("bellhop-monitor").at(0), SIGKILL);
    expected = "its monitor was killed, or the host was restarted";
  }
  detach();
  CHECK(wait_for_reason() == expected);
  poll_until([&] { return processes().empty(); });
  CHECK(list().at(0).at("stop_reason") == json::value(expected));
}

TEST_CASE_FIXTURE(Monitored, "the console's log is bounded, and holds the end") {
  start("seq 300000; exit 1");
  CHECK(wait_for_reason() == "the VMM exited with status 1");
  const std::string console = sandbox::read_whole(directory / "console.log");
  CHECK(console.size() >= 64 << 10);
  CHECK(console.size() <= 128 << 10);
  CHECK(sandbox::console_excerpt(directory).starts_with("\nThe end of its console:\n  299981\n"));
  CHECK(sandbox::console_excerpt(directory).ends_with("\n  300000"));
}

TEST_CASE_FIXTURE(Monitored,
                  "neither the monitor nor the VMM keeps a descriptor of their creator's") {
  const Fd inheritable(::open((files / "inherited").c_str(), O_CREAT | O_WRONLY, 0600));
  start_sleeping();
  for (const pid_t pid : processes()) {
    CHECK(output_of({"ls", "-l", fmt::format("/proc/{}/fd", pid)}).find("inherited") ==
          std::string::npos);
  }
}

TEST_CASE_FIXTURE(Monitored, "forks of one sandbox take turns, also if one dies") {
  start_sleeping();
  const auto take = [&](std::optional<sandbox::ForkLease>& lease) -> asio::awaitable<void> {
    lease.emplace(co_await sandbox::ForkLease::take(directory));
  };
  std::array<std::optional<sandbox::ForkLease>, 2> leases;
  loop.wait(take(leases[0]));
  auto waiting = loop.start(take(leases[1]));
  CHECK(list().size() == 1);
  loop.settle();
  CHECK_FALSE(waiting.done());
  leases[0].reset();
  waiting.get();
  loop.wait(leases[1]->release());
}

}  // namespace
}  // namespace bellhop::test
