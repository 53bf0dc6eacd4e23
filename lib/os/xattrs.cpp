#include "os/xattrs.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"
#include "support/blank_string.hpp"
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

constexpr auto tied_to_contents =
    std::to_array<std::string_view>({capability_xattr, "security.evm", "security.ima"});

/// Makes the system call that takes a descriptor, or for an `O_PATH` one, its twin for a path.
template <class ByDescriptor, class ByPath, class... Arguments>
auto call_on(const Fd& file, ByDescriptor by_descriptor, ByPath by_path, Arguments... arguments) {
  const auto result = by_descriptor(file.get(), arguments...);
  if (result >= 0 || errno != EBADF) return result;
  return by_path(path_through_proc(file).c_str(), arguments...);
}

bool copy_xattr(const Fd& from, const Fd& to, const std::string& name, std::string_view path) {
  if (const auto value = xattr_value(from, name)) {
    // A security label may be right already, where this user could not set it.
    if (xattr_value(to, name) == value || set_xattr(to, name, *value)) return true;
  }
  if (errno == ENODATA) return true;  // It was removed meanwhile.
  if (errno == EPERM || errno == EACCES || errno == ENOTSUP) return false;
  throw_errno("keep the attributes of", path);
}

}  // namespace

std::vector<std::string> xattr_names(const Fd& file, std::string_view path) {
  const ssize_t needed = call_on(file, ::flistxattr, ::listxattr, nullptr, std::size_t{0});
  if (needed == 0 || (needed < 0 && errno == ENOTSUP)) return {};
  if (needed < 0 && errno == ENOENT) throw needs_proc("list the attributes of", path);
  std::string list = blank_string(XATTR_LIST_MAX);
  const ssize_t size = checked(call_on(file, ::flistxattr, ::listxattr, list.data(), list.size()),
                               "list the attributes of", path);
  std::vector<std::string> names;
  for (std::string_view rest(list.data(), static_cast<std::size_t>(size)); !rest.empty();) {
    names.emplace_back(cut(rest, '\0'));
  }
  return names;
}

std::optional<std::string> xattr_value(const Fd& file, const std::string& name) {
  std::string buffer = blank_string(XATTR_SIZE_MAX);
  const ssize_t size =
      call_on(file, ::fgetxattr, ::getxattr, name.c_str(), buffer.data(), buffer.size());
  if (size < 0) return std::nullopt;
  return buffer.substr(0, static_cast<std::size_t>(size));
}

bool set_xattr(const Fd& file, const std::string& name, std::string_view value) {
  return call_on(file, ::fsetxattr, ::setxattr, name.c_str(), value.data(), value.size(), 0) == 0;
}

bool remove_xattr(const Fd& file, const std::string& name) {
  return call_on(file, ::fremovexattr, ::removexattr, name.c_str()) == 0;
}

bool copy_xattrs(const Fd& from, const Fd& to, XattrScope scope, std::string_view path) {
  // A new file inherits these from its directory.
  for (const std::string& name : xattr_names(to, path)) {
    if (name == access_acl_xattr || name == default_acl_xattr) remove_xattr(to, name);
  }

  std::vector<std::string> names = xattr_names(from, path);
  // The access list comes last, since it may take away the right to set the others.
  std::ranges::partition(names, [](const std::string& name) { return name != access_acl_xattr; });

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
