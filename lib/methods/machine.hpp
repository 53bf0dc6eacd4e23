#pragma once

#include <bellhop/method.hpp>
#include <bellhop/methods/machine.hpp>

namespace bellhop::methods {

inline constexpr std::size_t min_entropy_bytes = 32;

/// In `hello`: `machine.restored` takes `ip`, `gateway`, `dns` and `mac`.
inline constexpr const char* network_feature = "machine.network";

inline constexpr std::chrono::minutes default_freeze_timeout(1);

struct FreezeParams {
  std::optional<std::uint64_t> timeout_ms;
};
BOOST_DESCRIBE_STRUCT(FreezeParams, (), (timeout_ms))

struct ShutdownParams {
  std::optional<std::uint64_t> grace_ms;
};
BOOST_DESCRIBE_STRUCT(ShutdownParams, (), (grace_ms))

inline constexpr Method<RestoredParams> machine_restored{"machine.restored", {.group = "machine"}};
inline constexpr Method<FreezeParams, FreezeReport> machine_freeze{
    "machine.freeze", {.group = "machine", .deadline = std::chrono::seconds(0)}};
inline constexpr Method<void, ThawReport> machine_thaw{"machine.thaw",
                                                       {.group = "machine", .essential = true}};
inline constexpr Method<ShutdownParams> machine_shutdown{"machine.shutdown", {.group = "machine"}};

}  // namespace bellhop::methods
