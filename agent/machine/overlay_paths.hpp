#pragma once

/// Where a machine's PID 1 keeps the parts of its overlays.

namespace bellhop::agent::machine {

inline constexpr const char* overlay_directory = "/run/overlay";

/// The file system of `--overlay`, which holds the changes to the root.
inline constexpr const char* overlay_store = "/run/overlay/store";

/// Where /etc is an overlay, it has its changes in the first of these directories.
/// The second is a writable mount of that overlay.
inline constexpr const char* etc_overlay_store = "/run/overlay/etc-store";
inline constexpr const char* writable_etc = "/run/overlay/etc";

}  // namespace bellhop::agent::machine
