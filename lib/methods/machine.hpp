#pragma once

#include <bellhop/method.hpp>
#include <bellhop/methods/machine.hpp>

/// The methods that act on the whole guest: after a restore, around a copy of its disks, and to end
/// it.
namespace bellhop::methods {

/// The fewest random bytes that `machine.restored` accepts for reseeding the kernel's generator.
inline constexpr std::size_t min_entropy_bytes = 32;

/// An agent lists this among the features of its `hello` if `machine.restored` takes `ip`,
/// `gateway`, `dns` and `mac`.
inline constexpr const char* network_feature = "machine.network";

inline constexpr std::chrono::minutes default_freeze_timeout(1);

/// A freeze syncs the guest's file systems and blocks writes to them, so that the host can copy its
/// disks. Processes keep running.
struct FreezeParams {
  /// After this long, the agent thaws the file systems by itself.
  std::optional<std::uint64_t> timeout_ms;
};
BOOST_DESCRIBE_STRUCT(FreezeParams, (), (timeout_ms))

/// A shutdown ends every process and powers the guest off.
struct ShutdownParams {
  /// How long processes have between SIGTERM and SIGKILL.
  std::optional<std::uint64_t> grace_ms;
};
BOOST_DESCRIBE_STRUCT(ShutdownParams, (), (grace_ms))

inline constexpr Method<RestoredParams> machine_restored{"machine.restored", {.group = "machine"}};
/// It has no deadline, since `timeout_ms` also limits how long the freezing may take.
inline constexpr Method<FreezeParams, FreezeReport> machine_freeze{
    "machine.freeze", {.group = "machine", .deadline = std::chrono::seconds(0)}};
/// It must be served even when calls that wait for the thaw have made the agent busy.
inline constexpr Method<void, ThawReport> machine_thaw{"machine.thaw",
                                                       {.group = "machine", .essential = true}};
inline constexpr Method<ShutdownParams> machine_shutdown{"machine.shutdown", {.group = "machine"}};

}  // namespace bellhop::methods
