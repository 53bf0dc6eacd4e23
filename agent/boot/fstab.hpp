#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bellhop::agent::boot {

/// The fourth field of fstab, split into what the kernel takes and what only `mount` reads.
struct MountOptions {
  unsigned long flags = 0;   ///< Such as `MS_RDONLY`.
  std::string data = {};     ///< The options of the file system itself, with commas between them.
  bool is_automatic = true;  ///< False for `noauto`.
  unsigned long propagation = 0;  ///< Such as `MS_SHARED`, which takes a call of its own.
  bool may_fail = false;          ///< `nofail`.
};

MountOptions parse_mount_options(std::string_view text);

/// Something to mount, as a line of /etc/fstab gives it.
struct MountRequest {
  std::string source;
  std::string target;
  std::string type = "auto";
  MountOptions options = {};
  std::size_t line = 0;
};

/// The lines to act on at a boot, with each directory before those below it. It leaves out `noauto`
/// and the root. Throws, with the number of the line, if one cannot be understood.
std::vector<MountRequest> parse_fstab(std::string_view text);

}  // namespace bellhop::agent::boot
