#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop::agent::machine {

/// An IPv4 or IPv6 address.
struct IpAddress {
  std::string bytes;  ///< 4 or 16 of them, in network order.
  std::string text;   ///< As the user wrote it.

  bool is_v6() const { return bytes.size() == 16; }
};

/// An address of the network card, with the length of its subnet's prefix.
struct InterfaceAddress : IpAddress {
  std::uint8_t prefix_length = 0;

  bool is_in_subnet(const IpAddress& other) const;
};

/// What a guest's network is to be. Whatever is empty stays as it is.
struct NetworkConfig {
  std::vector<InterfaceAddress> addresses;
  std::vector<IpAddress> gateways;  ///< At most one of each family.
  std::vector<std::string> name_servers;
  std::optional<std::array<std::uint8_t, 6>> mac;

  bool needs_card() const { return !addresses.empty() || mac; }
};

/// Checks the values as a whole. It throws `invalid_params`, whose field is "ip", "gateway", "dns"
/// or "mac", with a message that starts with that name.
NetworkConfig parse_network_config(const std::vector<std::string>& ip,
                                   const std::vector<std::string>& gateway,
                                   const std::vector<std::string>& dns,
                                   const std::optional<std::string>& mac);

}  // namespace bellhop::agent::machine
