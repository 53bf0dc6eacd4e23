#pragma once

#include <boost/describe/class.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellhop::methods {

struct RestoredParams {
  std::int64_t time_ns = 0;  ///< Since 1970, in UTC.
  std::string entropy;       ///< In base64.
  std::optional<std::string> hostname;
  std::optional<std::string> instance;
  std::optional<std::vector<std::string>> authorized_keys;  ///< As `PublicKey::parse` takes them.
};
BOOST_DESCRIBE_STRUCT(RestoredParams, (), (time_ns, entropy, hostname, instance, authorized_keys))

}  // namespace bellhop::methods
