#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/describe/class.hpp>
#include <boost/json/value.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellhop {

/// What a server says of itself in `hello`.
struct ServerInfo {
  std::string name;
  std::string version;
  std::vector<std::string> methods;
  std::vector<std::string> features;
  json::object limits;
  std::optional<std::string> instance = {};              ///< See `Server::set_instance`.
  std::optional<std::vector<std::string>> streams = {};  ///< Those of `methods` that stream.
};
BOOST_DESCRIBE_STRUCT(ServerInfo, (), (name, version, methods, features, limits, instance, streams))

struct ServerCounters {
  std::uint64_t connections = 0;
  std::uint64_t calls_in_flight = 0;
  std::uint64_t calls_total = 0;
  std::uint64_t errors_total = 0;
};
BOOST_DESCRIBE_STRUCT(ServerCounters, (), (connections, calls_in_flight, calls_total, errors_total))

}  // namespace bellhop
