#pragma once

#include <bellhop/bytes.hpp>
#include <bellhop/method.hpp>

#include <boost/describe/class.hpp>

#include <cstdint>
#include <optional>

namespace bellhop::methods {

/// The server to connect to. Set either `port` or `path`.
struct ForwardParams {
  std::optional<std::uint16_t> port;
  std::optional<Bytes> path;
};
BOOST_DESCRIBE_STRUCT(ForwardParams, (), (port, path))

inline constexpr StreamMethod<ForwardParams> forward{"forward",
                                                     {.group = "forward", .retry_when_busy = true}};

}  // namespace bellhop::methods
