#pragma once

#include <bellhop/method.hpp>
#include <bellhop/methods/machine.hpp>

namespace bellhop::methods {

inline constexpr std::size_t min_entropy_bytes = 32;

struct ShutdownParams {
  std::optional<std::uint64_t> grace_ms;
};
BOOST_DESCRIBE_STRUCT(ShutdownParams, (), (grace_ms))

inline constexpr Method<RestoredParams> machine_restored{"machine.restored", {.group = "machine"}};
inline constexpr Method<ShutdownParams> machine_shutdown{"machine.shutdown", {.group = "machine"}};

}  // namespace bellhop::methods
