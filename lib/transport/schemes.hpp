#pragma once

#include <array>
#include <string_view>

namespace bellhop::transport {

/// Network addresses, which are recognised only to be refused with the reason.
inline constexpr auto refused_schemes =
    std::to_array<std::string_view>({"tcp", "tls", "ssh", "http", "https", "ws", "wss"});

}  // namespace bellhop::transport
