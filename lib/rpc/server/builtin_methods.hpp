#pragma once

#include <bellhop/server_info.hpp>

namespace bellhop {
class Registry;
}

namespace bellhop::rpc {

struct Hello : ServerInfo {
  bool authenticated = false;
  std::string nonce;
};
BOOST_DESCRIBE_STRUCT(Hello, (ServerInfo), (authenticated, nonce))

/// Adds `ping`, `hello` and `auth`, which a client needs of every server.
void add_greetings(Registry& registry);

}  // namespace bellhop::rpc
