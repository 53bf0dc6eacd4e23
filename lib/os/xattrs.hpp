#pragma once

#include "os/fd.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Extended attributes. Each of these can block, and also takes an `O_PATH` descriptor.
namespace bellhop {

inline constexpr std::string_view access_acl_xattr = "system.posix_acl_access";
inline constexpr std::string_view default_acl_xattr = "system.posix_acl_default";
inline constexpr std::string_view capability_xattr = "security.capability";

/// Empty where the file system has none. `path` is for errors.
std::vector<std::string> xattr_names(const Fd& file, std::string_view path);

/// These give nothing or false, with `errno` set, if they fail.
std::optional<std::string> xattr_value(const Fd& file, const std::string& name);
bool set_xattr(const Fd& file, const std::string& name, std::string_view value);
bool remove_xattr(const Fd& file, const std::string& name);

enum class XattrScope : std::uint8_t {
  all,

  /// Those that a write in place would keep. The kernel removes a file's capabilities at any write,
  /// and its integrity hashes describe the old contents.
  for_new_contents,
};

/// Gives the new file `to` the extended attributes of `from`, its access list among them. Gives
/// false if one is refused, for want of rights or of support.
[[nodiscard]] bool copy_xattrs(const Fd& from, const Fd& to, XattrScope scope,
                               std::string_view path);

}  // namespace bellhop
