#pragma once

#include <bellhop/bytes.hpp>

#include <boost/describe/class.hpp>

#include <chrono>
#include <vector>

/// What the launcher and `bellhop-monitor` say to each other. A service and the monitor may be of
/// different releases, so this is part of the home's format.
///
/// The monitor runs in the sandbox's directory, with a `MonitorSpec` in JSON as its argument. Its
/// standard input is a socket to its creator. On that, the creator may send the ttl, as a line with
/// a number of milliseconds, and the monitor shuts its side down once the VM has ended. When the
/// creator's side closes, the monitor removes the sandbox, unless that is detached.
namespace bellhop::sandbox {

/// The monitor inherits the directory's shared lock as this descriptor.
inline constexpr int monitor_lock_descriptor = 3;

struct MonitorSpec {
  std::vector<Bytes> vmm;

  /// Empty, or a program that the VMM needs. It is ready once it has printed a line.
  std::vector<Bytes> device = {};

  bool is_firecracker = false;

  /// The jailer changes the VMM's user, after which the kernel no longer kills it with its parent.
  /// So the monitor becomes PID 1 of a new namespace, all of whose processes die with it.
  bool is_jailed = false;
};
BOOST_DESCRIBE_STRUCT(MonitorSpec, (), (vmm, device, is_firecracker, is_jailed))

// The lines on the monitor's own socket, which takes one request on each connection.

/// Ends the VM and removes the sandbox. There is no answer.
inline constexpr std::string_view remove_request = "remove";

/// Asks for the sole right to pause the VM, which is granted with `ok` or refused with `busy`. When
/// the caller shuts its side down, or dies, the monitor resumes the VM and says `ok` again.
inline constexpr std::string_view fork_request = "fork";
inline constexpr std::string_view ok_answer = "ok";
inline constexpr std::string_view busy_answer = "busy";

/// After this long, the monitor takes that right back.
inline constexpr std::chrono::minutes max_fork_time{10};

/// The stop reason of a VM that ended in order.
inline constexpr std::string_view guest_shut_down = "the guest shut down";

}  // namespace bellhop::sandbox
