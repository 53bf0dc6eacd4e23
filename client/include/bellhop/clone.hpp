#pragma once

#include <bellhop/detail/options.hpp>
#include <bellhop/keys.hpp>
#include <bellhop/methods/machine.hpp>

#include <string>
#include <utility>

namespace bellhop {

/// The new identity that `Agent::restored` gives a guest that was restored from a snapshot.
/// Whatever is not set stays as it is.
class Clone : public detail::Options<methods::RestoredParams> {
 public:
  Clone() = default;

  BELLHOP_SETTER(Clone, hostname(std::string name), values_.hostname = std::move(name))

  /// A name that `hello` and `status` show.
  BELLHOP_SETTER(Clone, instance(std::string name), values_.instance = std::move(name))

  /// Adds to the keys that replace all those that the agent admits.
  BELLHOP_SETTER(Clone, authorized_key(const PublicKey& key),
                 detail::get_or_create(values_.authorized_keys).push_back(key.word()))

  /// Adds to the addresses that replace all addresses and routes of the guest's network card. Each
  /// has its prefix length, as in "10.0.0.2/24" or "fd00::2/64".
  BELLHOP_SETTER(Clone, ip(std::string address),
                 detail::get_or_create(values_.ip).push_back(std::move(address)))

  /// The default route, for IPv4 or for IPv6. It needs an `ip`.
  BELLHOP_SETTER(Clone, gateway(std::string address),
                 detail::get_or_create(values_.gateway).push_back(std::move(address)))

  /// Adds to the name servers that replace those in /etc/resolv.conf.
  BELLHOP_SETTER(Clone, dns(std::string address),
                 detail::get_or_create(values_.dns).push_back(std::move(address)))

  /// The card's Ethernet address, as in "06:00:0a:00:00:02".
  BELLHOP_SETTER(Clone, mac(std::string address), values_.mac = std::move(address))
};

}  // namespace bellhop
