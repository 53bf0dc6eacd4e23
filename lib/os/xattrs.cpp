#include "os/xattrs.hpp"

#include "os/posix.hpp"
#include "support/words.hpp"

#include <linux/limits.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

namespace bellhop {
namespace {

constexpr const char* access_acl = "system.posix_acl_access";
constexpr const char* default_acl = "system.posix_acl_default";

constexpr auto tied_to_contents =
    std::to_array<std::string_view>({"security.capability", "security.evm", "security.ima"});

std::vector<std::string> xattr_names(const Fd& file, std::string_view path) {
  if (const ssize_t size = ::flistxattr(file.get(), nullptr, 0);
      size == 0 || (size < 0 && errno == ENOTSUP))
    return {};
  std::string list(XATTR_LIST_MAX, '\0');
  const ssize_t size =
      checked(::flistxattr(file.get(), list.data(), list.size()), "list the attributes of", path);
  std::vector<std::string> names;
  for (std::string_view rest(list.data(), static_cast<std::size_t>(size)); !rest.empty();) {
    names.emplace_back(cut(rest, '\0'));
  }
  return names;
}

/// Gives nothing, with `errno` set, if it fails.
std::optional<std::string> xattr_value(const Fd& file, const std::string& name) {
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = ::fgetxattr(file.get(), name.c_str(), value.data(), value.size());
  if (size < 0) return std::nullopt;
  value.resize(static_cast<std::size_t>(size));
  return value;
}

bool copy_xattr(const Fd& from, const Fd& to, const std::string& name, std::string_view path) {
  if (const auto value = xattr_value(from, name)) {
    // A security label may be right already, where this user could not set it.
    if (xattr_value(to, name) == value) return true;
    if (::fsetxattr(to.get(), name.c_str(), value->data(), value->size(), 0) == 0) return true;
  }
  if (errno == ENODATA) return true;  // It was removed meanwhile.
  if (errno == EPERM || errno == EACCES || errno == ENOTSUP) return false;
  throw_errno("keep the attributes of", path);
}

}  // namespace

bool copy_xattrs(const Fd& from, const Fd& to, XattrScope scope, std::string_view path) {
  // A new file inherits these from its directory.
  for (const std::string& name : xattr_names(to, path)) {
    if (name == access_acl || name == default_acl) ::fremovexattr(to.get(), name.c_str());
  }

  std::vector<std::string> names = xattr_names(from, path);
  // The access list comes last, since it may take away the right to set the others.
  std::ranges::partition(names, [](const std::string& name) { return name != access_acl; });

  bool has_all = true;
  for (const std::string& name : names) {
    if (scope == XattrScope::for_new_contents && std::ranges::count(tied_to_contents, name) > 0) {
      continue;
    }
    has_all = copy_xattr(from, to, name, path) && has_all;
  }
  return has_all;
}

}  // namespace bellhop
