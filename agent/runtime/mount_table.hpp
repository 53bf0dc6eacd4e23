#pragma once

#include "os/fd.hpp"

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop::agent {

/// One line of /proc/self/mountinfo.
struct Mount {
  enum class Kind : std::uint8_t {
    local,
    pseudo,      ///< The kernel's own, with no files that anybody stored.
    host_share,  ///< A directory of the VM's host.
    network,
    user_space,  ///< Served by some process, which may never answer.
  };

  std::uint64_t id = 0;
  std::uint64_t parent = 0;  ///< The id of the mount that it is on.
  std::string point;
  std::string type;
  bool is_writable = false;
  bool file_system_is_writable = false;  ///< Perhaps only through another mount.
  dev_t device = 0;                      ///< The same for all mounts of one file system.
  std::string source;

  Kind kind() const;
};

/// Decodes a field of mountinfo or fstab. Both write white space and a backslash as three octal
/// digits, such as `\040`.
std::string unescape_octal(std::string_view field);

/// From the text of /proc/self/mountinfo. Asking a file system itself what it is would wait for its
/// server.
std::vector<Mount> parse_mounts(std::string_view mountinfo);

/// The mounts that this process sees, oldest first. `proc` is an open /proc.
std::vector<Mount> list_own_mounts(const Fd& proc);
std::vector<Mount> list_own_mounts();

/// Those whose path still leads to them, since no other mount is on it or on a directory above it.
std::vector<Mount> without_covered(const std::vector<Mount>& mounts);

/// Reads "MAJOR:MINOR". A part that is not a number counts as zero.
dev_t parse_device_number(std::string_view text);

}  // namespace bellhop::agent
