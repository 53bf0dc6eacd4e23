#include "harness/commands.hpp"
#include "vm/guest.hpp"

#include <fmt/format.h>

namespace bellhop::test {
namespace {

// The rig's vsock device ends a connection on which a packet has more than 32,000 bytes.
TEST_CASE("no packet is too large for an older VMM, whether it is copied or spliced") {
  Guest::Image image;
  SUBCASE("Linux 6.1, which copies") {}
  SUBCASE("Linux 6.12, which splices") {
    image.rig_options = {"--kernel=linux-image-6.12-cloud-amd64"};
  }
  Guest guest(image);
  const std::string content = noise(5 << 20);
  guest.loop.wait(guest.agent().write_file("/dev/shm/noise", content));

  CHECK((guest.loop.wait(guest.agent().read_file("/dev/shm/noise")) == content));
  Download download = guest.loop.wait(guest.agent().download("/dev/shm/noise"));
  std::string downloaded;
  while (const auto piece = guest.loop.wait(download.read())) downloaded += *piece;
  CHECK((downloaded == content));
  Process cat = guest.loop.wait(guest.agent().spawn(Command{"cat", "/dev/shm/noise"}));
  CHECK((read_rest(guest.loop, cat) == content));
}

// To see it matter, run it with BELLHOP_KERNEL_PACKAGE set to a Linux from 6.12.94 to 6.12.100.
TEST_CASE_FIXTURE(Guest, "a thousand small packets may wait unread") {
  loop.wait(agent().start(Command{"/bellhop-agent", "--listen", "vsock:1025", "--no-auth"}));
  const std::string pid =
      std::to_string(loop.wait(loop.wait(connect(address(1025))).version()).pid);
  ScriptedPeer host = dial(1025);
  sh("kill -STOP " + pid);

  constexpr int count = 1000;
  for (int id = 0; id < count; ++id) {
    // The kernel joins packets of up to 128 bytes.
    host.send(
        request(json::string(fmt::format("{:.>64}", id)), "ping", params("deadline_ms", 600'000)));
    loop.wait(agent().ping());  // By its answer, the device has sent that as a packet of its own.
  }
  sh("kill -CONT " + pid);
  for (int id = 0; id < count; ++id) REQUIRE(host.receive().is_object());
}

TEST_CASE("two guests reach each other over a private link") {
  const Folder proxy;
  const Guest::Image image{.rig_options = {"--link=" + (proxy / "link")}};
  Guest first(image);
  first.sh("ip address add 192.0.2.1/24 dev eth0; ip link set eth0 up");
  Guest second(image);
  second.sh("ip address add 192.0.2.2/24 dev eth0; ip link set eth0 up; ping -c1 -W30 192.0.2.1");
}

}  // namespace
}  // namespace bellhop::test
