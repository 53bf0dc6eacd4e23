#include "machine/network.hpp"

#include "machine/netlink.hpp"
#include "os/posix.hpp"
#include "runtime/procfs.hpp"
#include "support/number.hpp"

#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/socket.h>

#include <algorithm>

namespace bellhop::agent::machine {
namespace {

struct Card {
  std::string name;
  std::uint32_t index = 0;
};

/// Only hardware has a `device` in sysfs, and loopback, bridges and tunnels do not.
Card find_first_card() {
  std::optional<Card> first;
  for (const std::string& name : list_proc_directory("/sys/class/net")) {
    const std::string directory = "/sys/class/net/" + name;
    const auto index = parse_number<std::uint32_t>(read_proc_file(directory + "/ifindex"));
    if (!index || ::access((directory + "/device").c_str(), F_OK) < 0) continue;
    if (!first || *index < first->index) first = {name, *index};
  }
  if (first) return *first;
  throw Error(Errc::not_found,
              "the guest has no network card to give an address to, or no driver for it");
}

std::uint8_t family_of(const IpAddress& address) { return address.is_v6() ? AF_INET6 : AF_INET; }

/// A kernel may be built without it, as without IPv6.
void set_card_option(const Card& card, std::string_view family, std::string_view name, char value) {
  const std::string path = fmt::format("/proc/sys/net/{}/conf/{}/{}", family, card.name, name);
  const Fd file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (file) write_all(file.get(), {&value, 1}, path);
}

/// Deletes an entry of a dump. It may have gone meanwhile, or with another.
void delete_entry(Netlink& netlink, std::uint16_t type, const NetlinkMessage& entry,
                  std::string_view action) try {
  netlink.request(type, 0, entry, action);
} catch (const Error& error) {
  if (error.errno_name() != "EADDRNOTAVAIL" && error.errno_name() != "ENOENT" &&
      error.errno_name() != "ENODEV")
    throw;
}

class CardSettings {
 public:
  void set_up(bool is_up) {
    ifinfomsg link = link_header();
    link.ifi_change = IFF_UP;
    link.ifi_flags = is_up ? IFF_UP : 0;
    netlink_.request(RTM_SETLINK, 0, NetlinkMessage(link),
                     fmt::format("bring {} {}", card_.name, is_up ? "up" : "down"));
  }

  void set_mac(const std::array<std::uint8_t, 6>& mac) {
    netlink_.request(
        RTM_SETLINK, 0,
        NetlinkMessage(link_header()).add(IFLA_ADDRESS, std::string(mac.begin(), mac.end())),
        "set the Ethernet address of " + card_.name);
  }

  enum class Which : std::uint8_t { all, ipv6_link_local };

  void remove_addresses(Which which) {
    const std::string action = "remove the addresses of " + card_.name;
    for (const NetlinkMessage& entry :
         netlink_.dump(RTM_GETADDR, NetlinkMessage(ifaddrmsg{}), action)) {
      const auto address = entry.header<ifaddrmsg>();
      const bool is_chosen = which == Which::all ||
                             (address.ifa_family == AF_INET6 && address.ifa_scope == RT_SCOPE_LINK);
      if (address.ifa_index == card_.index && is_chosen)
        delete_entry(netlink_, RTM_DELADDR, entry, action);
    }
  }

  void add_address(const InterfaceAddress& address) {
    // Without the search for duplicates, which would keep an IPv6 address from use for a second.
    const std::uint8_t flags = address.is_v6() ? IFA_F_NODAD : 0;
    NetlinkMessage message(ifaddrmsg{family_of(address), address.prefix_length, flags,
                                     RT_SCOPE_UNIVERSE, card_.index});
    message.add(IFA_LOCAL, address.bytes).add(IFA_ADDRESS, address.bytes);
    netlink_.request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_REPLACE, message,
                     fmt::format("give {} the address {}", card_.name, address.text));
  }

  void add_default_route(const IpAddress& gateway, bool is_in_subnet) {
    rtmsg route{};
    route.rtm_family = family_of(gateway);
    route.rtm_table = RT_TABLE_MAIN;
    route.rtm_protocol = RTPROT_STATIC;
    route.rtm_type = RTN_UNICAST;
    route.rtm_flags = is_in_subnet ? 0 : RTNH_F_ONLINK;
    NetlinkMessage message(route);
    message.add(RTA_GATEWAY, gateway.bytes).add(RTA_OIF, card_.index);
    netlink_.request(RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE, message,
                     "set the gateway " + gateway.text);
  }

  const Card& card() const { return card_; }

 private:
  ifinfomsg link_header() const {
    ifinfomsg link{};
    link.ifi_index = static_cast<int>(card_.index);
    return link;
  }

  Card card_ = find_first_card();
  Netlink netlink_;
};

}  // namespace

void require_card_for(const NetworkConfig& config) {
  if (config.needs_card()) find_first_card();
}

void configure_card(const NetworkConfig& config) {
  if (!config.needs_card()) return;
  CardSettings settings;
  // The neighbours are told of a new Ethernet address, and need not wait for the old one to expire.
  set_card_option(settings.card(), "ipv4", "arp_notify", '1');
  set_card_option(settings.card(), "ipv6", "ndisc_notify", '1');
  if (!config.addresses.empty()) {
    settings.set_up(false);  // Which also removes the card's routes.
    settings.remove_addresses(CardSettings::Which::all);
  }
  if (config.mac) settings.set_mac(*config.mac);
  if (config.addresses.empty()) {
    // That address is made from the Ethernet address. A change of mode has the kernel make it
    // again.
    settings.remove_addresses(CardSettings::Which::ipv6_link_local);
    for (const char mode : {'1', '0'})
      set_card_option(settings.card(), "ipv6", "addr_gen_mode", mode);
    return;
  }

  // Or a router could add addresses and routes that were not asked for.
  set_card_option(settings.card(), "ipv6", "accept_ra", '0');
  // Some kernels skip the search for duplicates only with this, and until it ends, the card's
  // link-local address cannot be used to find a neighbour.
  set_card_option(settings.card(), "ipv6", "accept_dad", '0');
  for (const InterfaceAddress& address : config.addresses) {
    if (!address.is_v6())
      settings.add_address(address);  // Before the card is up, which announces it.
  }
  settings.set_up(true);
  for (const InterfaceAddress& address : config.addresses) {
    if (address.is_v6()) settings.add_address(address);
  }
  for (const IpAddress& gateway : config.gateways) {
    settings.add_default_route(
        gateway, std::ranges::any_of(config.addresses, [&](const InterfaceAddress& own) {
          return own.is_in_subnet(gateway);
        }));
  }
}

void flush_neighbours() {
  constexpr std::string_view action = "flush the neighbours";
  Netlink netlink;
  for (const NetlinkMessage& entry : netlink.dump(RTM_GETNEIGH, NetlinkMessage(ndmsg{}), action)) {
    const bool is_learned = (entry.header<ndmsg>().ndm_state & (NUD_PERMANENT | NUD_NOARP)) == 0;
    if (is_learned) delete_entry(netlink, RTM_DELNEIGH, entry, action);
  }
}

}  // namespace bellhop::agent::machine
