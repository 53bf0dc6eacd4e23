#pragma once

/// The names of the files in a home, as docs/sandboxes.md lists them. They are a stored format.
namespace bellhop::sandbox::layout {

// In the home.
inline constexpr const char* format = "format-version";
inline constexpr const char* templates = "templates";  ///< For each name, a link to its build.
inline constexpr const char* builds = "builds";
inline constexpr const char* sandboxes = "sandboxes";
inline constexpr const char* kernels = "kernels";

// In a build, and in a sandbox.
inline constexpr const char* record = "record.json";
inline constexpr const char* key = "key";

// In a sandbox.
inline constexpr const char* console = "console.log";
inline constexpr const char* monitor_socket = "monitor.sock";
inline constexpr const char* detached = "detached";        ///< Empty. It outlives its creator.
inline constexpr const char* stop_reason = "stop-reason";  ///< The monitor writes it.
inline constexpr const char* vm = "vm";  ///< The VMM's directory, or a link to its jail.

// In a build, and in a VMM's directory. A VMM is given only these relative names, so that each
// clone of a snapshot has its own disk and socket.
inline constexpr const char* kernel = "kernel";
inline constexpr const char* initramfs = "initramfs";
inline constexpr const char* image = "image";  ///< Shared, and read-only.
inline constexpr const char* disk = "disk";    ///< What one sandbox has written. Empty in a build.

/// The files of a snapshot.
struct Snapshot {
  const char* state;
  const char* memory;
  const char* disk;
};

// Only in a build. Firecracker cannot add a network card to a snapshot, or leave one out.
inline constexpr Snapshot plain_snapshot{"plain.state", "plain.memory", "plain.disk"};
inline constexpr Snapshot network_snapshot{"network.state", "network.memory", "network.disk"};

// Only in a VMM's directory. The loaded files are shared, so a new snapshot has other names.
inline constexpr Snapshot loaded_snapshot{"state", "memory", disk};
inline constexpr Snapshot new_snapshot{"new.state", "new.memory", disk};

// In a sandbox. Firecracker makes them in its own directory, from where they are linked.
inline constexpr const char* api_socket = "api.sock";
inline constexpr const char* vsock_socket = "vsock.sock";

/// Only root can bind it in the guest.
inline constexpr int agent_port = 1023;

}  // namespace bellhop::sandbox::layout
