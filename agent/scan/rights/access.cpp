#include "scan/rights/access.hpp"

#include "os/file.hpp"
#include "scan/formats/tables.hpp"

#include <endian.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include <cstring>
#include <utility>

namespace bellhop::agent::scan {
namespace {

/// Ids from here on are for people, who may run commands under one that has no entry.
constexpr gid_t first_ordinary_id = 1000;

constexpr unsigned group_shift = 3;

Memberships read_memberships(Audit& audit) {
  Memberships groups;
  for_each_row(audit, "/etc/group", [&](const Row& group) {
    if (group.id) groups[*group.id] |= !group.fourth.empty() && group.fourth != "root";
  });
  for_each_row(audit, "/etc/passwd", [&](const Row& user) {
    // Some systems put these, which nobody can use, in root's group.
    const bool is_relic = is_member("sync,shutdown,halt,operator", user.name);
    const std::optional<gid_t> gid = read_id(user.fourth);
    if (gid && user.id != 0U && !is_relic) groups[*gid] = true;
  });
  return groups;
}

bool holds_other_users(Audit& audit, gid_t gid) {
  if (audit.scope().root_uid != 0 && gid == ::getegid()) return false;
  if (!audit.memberships()) audit.memberships() = read_memberships(audit);
  const auto group = audit.memberships()->find(gid);
  return group == audit.memberships()->end() ? gid >= first_ordinary_id : group->second;
}

/// Empty for a file that has none.
std::vector<posix_acl_xattr_entry> access_list(Audit& audit, const Located& file,
                                               std::string_view path) {
  constexpr std::size_t header = sizeof(posix_acl_xattr_header);
  std::string bytes(XATTR_SIZE_MAX, '\0');
  const ssize_t size = ::getxattr(path_through_proc(file.place).c_str(), "system.posix_acl_access",
                                  bytes.data(), bytes.size());
  if (size < 0 && errno != ENODATA && errno != ENOTSUP) {
    audit.skip("could not read the access list of", path, std::generic_category().message(errno));
  }
  if (std::cmp_less_equal(size, header + sizeof(posix_acl_xattr_entry))) return {};
  std::vector<posix_acl_xattr_entry> list((static_cast<std::size_t>(size) - header) /
                                          sizeof(posix_acl_xattr_entry));
  std::memcpy(list.data(), &bytes[header], list.size() * sizeof list[0]);
  return list;
}

}  // namespace

std::optional<std::string> who_else_may(Audit& audit, Right right, const Located& file,
                                        std::string_view path) {
  const auto bit = static_cast<mode_t>(right);
  const auto user = [&](uid_t uid) {
    return "The user with uid " + audit.mention(std::to_string(uid));
  };
  const auto group = [&](gid_t gid) {
    return "The group with gid " + audit.mention(std::to_string(gid));
  };

  const struct stat& status = file.status;
  if ((status.st_mode & bit) != 0) return "Every user";
  if (!audit.is_root(status.st_uid)) return user(status.st_uid);  // It can change the mode.
  // With an access list, the group's bits are the most that any entry grants.
  if ((status.st_mode & bit << group_shift) == 0) return std::nullopt;

  bool own_group_may = true;
  for (const posix_acl_xattr_entry& entry : access_list(audit, file, path)) {
    const bool may = (le16toh(entry.e_perm) & bit) != 0;
    const std::uint32_t id = le32toh(entry.e_id);
    const int tag = le16toh(entry.e_tag);
    if (tag == ACL_GROUP_OBJ) own_group_may = may;
    if (tag == ACL_USER && may && !audit.is_root(id)) return user(id);
    if (tag == ACL_GROUP && may && holds_other_users(audit, id)) return group(id);
  }
  if (own_group_may && holds_other_users(audit, status.st_gid)) return group(status.st_gid);
  return std::nullopt;
}

}  // namespace bellhop::agent::scan
