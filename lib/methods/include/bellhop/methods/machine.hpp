#pragma once

#include <bellhop/bytes.hpp>

#include <boost/describe/class.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellhop {

/// The result of a freeze. Each file system is named by a path at which it is mounted.
struct FreezeReport {
  std::vector<Bytes> frozen;
  std::vector<Bytes> only_synced;  ///< Those of a type that cannot be frozen, such as vfat.
};
BOOST_DESCRIBE_STRUCT(FreezeReport, (), (frozen, only_synced))

/// The result of a thaw.
struct ThawReport {
  std::vector<Bytes> thawed;

  /// A disk was no longer frozen, as after the timeout or another thaw. So a copy of it may be
  /// inconsistent.
  bool ended_early = false;
};
BOOST_DESCRIBE_STRUCT(ThawReport, (), (thawed, ended_early))

}  // namespace bellhop

namespace bellhop::methods {

struct RestoredParams {
  std::int64_t time_ns = 0;  ///< Since 1970, in UTC.
  std::string entropy;       ///< In base64.
  std::optional<std::string> hostname;
  std::optional<std::string> instance;
  std::optional<std::vector<std::string>> authorized_keys;  ///< As `PublicKey::parse` takes them.
  std::optional<std::vector<std::string>> ip = {};
  std::optional<std::vector<std::string>> gateway = {};
  std::optional<std::vector<std::string>> dns = {};
  std::optional<std::string> mac = {};
};
BOOST_DESCRIBE_STRUCT(RestoredParams, (),
                      (time_ns, entropy, hostname, instance, authorized_keys, ip, gateway, dns,
                       mac))

}  // namespace bellhop::methods
