#include "vm/scenarios.hpp"

namespace bellhop::test {
namespace {

TEST_CASE("stats agree with what a guest has done, and Prometheus takes them") {
  const Folder disks;
  Guest guest({.rig_options = {"--root=" + (disks / "root")}});
  const auto stats = [&] { return guest.loop.wait(guest.agent().stats()); };
  guest.sh("sync");
  const StatsReport before = stats();
  constexpr const char* script = R"sh(
      dd if=/dev/zero of=/file bs=1M count=8 conv=fsync 2>&-; ping -c1 -s 1000 127.0.0.1 >/dev/null
      mkdir "/odd \"$(printf '\377\n\\')"; mount -t tmpfs none /odd*; sleep 600 & echo; wait)sh";
  Job job = guest.loop.wait(guest.agent().start(Command::shell(script), R"(a "job" \)"));
  guest.loop.wait(job.read());
  const StatsReport after = stats();

  CHECK(after.cpu.count == 1);
  CHECK(after.cpu.system_ms > before.cpu.system_ms);
  CHECK(after.memory.total_bytes ==
        1024 * std::stoull(guest.sh("awk '/MemTotal/ {print $2}' /proc/meminfo")));
  REQUIRE(after.pressure.size() == 3);
  CHECK(after.pressure[2].resource == "io");
  CHECK(after.pressure[2].some_ms > 0);
  REQUIRE(after.disks.size() == 1);
  CHECK(after.disks[0].name == "vda");
  CHECK((after.disks[0].written_bytes - before.disks[0].written_bytes) / (1 << 20) == 8);
  CHECK(after.file_systems.at(0).path == "/");
  CHECK((after.file_systems[0].used_bytes - before.file_systems[0].used_bytes) / (1 << 20) == 8);
  CHECK(after.network.at(0).sent_packets == 2);
  CHECK(after.network[0].received_bytes == 2 * 1028);
  REQUIRE(after.commands.size() == 1);
  CHECK(after.commands[0].pids == 2);
  CHECK(after.commands[0].cpu_ms > 0);
  CHECK(after.commands[0].memory_bytes > 8U << 20U);

  const std::string metrics = guest.bellhop({"stats", "--prometheus"}).out;
  CHECK(metrics == Contains("bellhop_network_sent_packets_total{device=\"lo\"} 2\n"));
  CHECK(metrics == Contains("mountpoint=\"/odd \\\""));
  const auto verdict =
      Program({ask_rig("packages", "promtool()"), "check", "metrics"}, metrics).wait();
  CHECK_MESSAGE(verdict.status == 0, verdict.out, verdict.err);
}

}  // namespace

}  // namespace bellhop::test
