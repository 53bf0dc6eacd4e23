#include "vm/guest.hpp"

namespace bellhop::test {
namespace {

/// Two guests on a private link. The first answers for addresses beyond the link, as a router
/// would.
struct TwoGuests {
  Guest::Image image(const std::string& flags) const {
    return {.kernel_words = "-- " + keyed(flags), .rig_options = {"--link=" + (folder / "link")}};
  }

  TwoGuests() {
    router.sh("ip address add 203.0.113.9/32 dev lo; ip address add 2001:db8:9::9/128 dev lo");
  }

  Folder folder;
  Guest router{
      image("--ip 192.0.2.1/24 --ip 198.51.100.1/24 --ip 2001:db8:1::1/64 --ip 2001:db8:2::1/64")};
};

constexpr const char* reach_beyond = "ping -c1 -W30 203.0.113.9 && ping6 -c1 -W30 2001:db8:9::9";

TEST_CASE_FIXTURE(TwoGuests, "a guest gets addresses of both families, and a clone gets others") {
  Guest guest(
      image("--ip 192.0.2.2/24 --ip 2001:db8:1::2/64 --gateway 192.0.2.1 --gateway 2001:db8:1::1 "
            "--dns 192.0.2.53"));
  guest.sh(reach_beyond);
  CHECK(guest.sh("cat /etc/resolv.conf") == "nameserver 192.0.2.53\n");
  guest.sh(
      "ip route add 10.9.0.0/16 via 192.0.2.1; echo search example >>/etc/resolv.conf; echo old "
      ">/etc/machine-id");

  SUBCASE("with nothing given, only the neighbours and the machine id change") {
    CHECK(guest.sh("ip neigh") == Contains("192.0.2.1 dev eth0 lladdr"));
    router.pause();  // Or it might be learned again at once.
    guest.loop.wait(guest.agent().restored());
    CHECK_FALSE(guest.sh("ip neigh") == Contains("lladdr"));
    router.resume();
    const std::string id = guest.sh("cat /etc/machine-id");
    CHECK(id.find_first_not_of("0123456789abcdef") == 32);
    guest.sh(reach_beyond);

    const Error refusal = guest.loop.failure(
        guest.agent().restored(Clone().hostname("no").ip("192.0.2.7/24").gateway("192.0.3.1")));
    CHECK(refusal.field() == "gateway");
    CHECK(guest.sh("hostname; cat /etc/machine-id") == "microvm\n" + id);
  }
  SUBCASE("with only a new Ethernet address") {
    guest.loop.wait(guest.agent().restored(Clone().mac("06:00:00:00:00:07")));
    const std::string addresses = guest.sh("ip address");
    CHECK(addresses == Contains("fe80::400:ff:fe00:7/64"));
    CHECK_FALSE(addresses == Contains("fe80::5054"));
    guest.sh(reach_beyond);
  }
  SUBCASE("with new addresses") {
    for (int repeat = 0; repeat < 2; ++repeat) {
      const auto result =
          guest.bellhop({"restored", "--ip", "198.51.100.7/24", "--ip", "2001:db8:2::7/64",
                         "--gateway", "198.51.100.1", "--gateway", "2001:db8:2::1", "--dns",
                         "2001:db8:2::53", "--mac", "06:00:00:00:00:07"});
      CHECK_MESSAGE(result.status == 0, result.err);
    }
    guest.sh(reach_beyond);
    const std::string state = guest.sh("ip address; ip route; ip -6 route; ip neigh");
    for (const char* gone : {"192.0.2.", "2001:db8:1:", "10.9.0.0", "52:54:00:00:00:02"})
      CHECK_FALSE(state == Contains(gone));
    CHECK(router.sh("ip neigh") == Contains("198.51.100.7 dev eth0 lladdr 06:00:00:00:00:07"));
    CHECK(guest.sh("cat /etc/resolv.conf") == "nameserver 2001:db8:2::53\nsearch example\n");
  }
  CHECK(guest.loop.wait(guest.agent().status()).machine->warnings->empty());
}

TEST_CASE_FIXTURE(TwoGuests,
                  "a card stays down until it is given an address, which needs no subnet") {
  Guest guest(image(""));
  CHECK(guest.sh("cat /sys/class/net/eth0/operstate") == "down\n");
  guest.loop.wait(guest.agent().restored(Clone().ip("192.0.2.8/32").gateway("192.0.2.1")));
  CHECK_NOTHROW(guest.sh("ping -c1 -W30 203.0.113.9"));
}

TEST_CASE_FIXTURE(Guest, "an address for a clone with no card is refused, and changes nothing") {
  CHECK(loop.failure(agent().restored(Clone().hostname("no").ip("192.0.2.2/24"))).message() ==
        Contains("no network card"));
  CHECK(sh("hostname") == "microvm\n");
}

}  // namespace

}  // namespace bellhop::test
