#include "fs/acl.hpp"

#include "os/posix.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>

#include <string>

namespace bellhop::agent::fs {

void copy_acl(const Fd& from, const Fd& to, std::string_view path) {
  constexpr const char* attribute = "system.posix_acl_access";
  if (::fgetxattr(from.get(), attribute, nullptr, 0) < 0) {
    ::fremovexattr(to.get(), attribute);  // It may have inherited one from its directory.
    return;
  }
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = checked(::fgetxattr(from.get(), attribute, list.data(), list.size()),
                               "read the access list of", path);
  checked(::fsetxattr(to.get(), attribute, list.data(), static_cast<std::size_t>(size), 0),
          "keep the access list of", path);
}

}  // namespace bellhop::agent::fs
