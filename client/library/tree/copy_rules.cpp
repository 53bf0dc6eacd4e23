#include "library/tree/copy_rules.hpp"

#include "methods/file_entry.hpp"
#include "methods/file_metadata.hpp"
#include "os/xattrs.hpp"

#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace bellhop::tree {
namespace {

using methods::FileDetails;
using methods::Xattr;

constexpr std::uint32_t set_id_bits = S_ISUID | S_ISGID;

const FileDetails& or_none(const FileDetails* details) {
  static const FileDetails none;
  return details != nullptr ? *details : none;
}

const FileDetails& details_in(const Item& item) { return or_none(item.details.get()); }

const FileDetails& details_in(const methods::ListEntry& entry) {
  return or_none(entry.details.get());
}

std::span<const Xattr> xattrs_in(const FileDetails& details) {
  return details.xattrs ? std::span(*details.xattrs) : std::span<const Xattr>();
}

bool has_xattr(const FileDetails& details, std::string_view name) {
  return std::ranges::any_of(xattrs_in(details),
                             [&](const Xattr& one) { return one.name == name; });
}

bool grants_privileges(const Item& item) {
  return (item.mode & set_id_bits) != 0 || has_xattr(details_in(item), capability_xattr);
}

}  // namespace

methods::XattrSet CopyRules::xattr_set() const {
  return options_.archive ? methods::XattrSet::all : methods::XattrSet::user;
}

bool CopyRules::lists_destination() const {
  return options_.update || options_.delete_extra || options_.dry_run;
}

/// A plain copy leaves a file the attributes that it had, as any write does.
bool CopyRules::removes_xattrs() const {
  return options_.archive || options_.update || options_.delete_extra;
}

std::uint32_t CopyRules::mode_for(const FileEntry& entry) const {
  const std::uint32_t mode = entry.mode & 07777U;
  if (options_.archive) return mode;
  // The guest must not get to plant a program that runs with the rights of whoever pulled it.
  if (direction_ == Direction::pull) return mode & ~set_id_bits;
  if (entry.type == FileType::dir) return mode;
  // The copy has another owner, so as with `cp -p`, a set-id bit stays only where it was root's.
  return mode & (01777U | (entry.uid == 0 ? S_ISUID : 0U) | (entry.gid == 0 ? S_ISGID : 0U));
}

std::uint8_t CopyRules::bits_denied_by_acl(const methods::ListEntry& entry) const {
  const std::span xattrs = xattrs_in(details_in(entry));
  const auto acl =
      std::ranges::find_if(xattrs, [](const Xattr& one) { return one.name == access_acl_xattr; });
  if (options_.archive || acl == xattrs.end()) return 0;

  const std::string& bytes = acl->value.str();
  posix_acl_xattr_entry rule{};
  for (std::size_t at = sizeof(posix_acl_xattr_header); at + sizeof rule <= bytes.size();
       at += sizeof rule) {
    std::memcpy(&rule, &bytes[at], sizeof rule);
    const unsigned rights = le16toh(rule.e_perm);
    if (le16toh(rule.e_tag) == ACL_GROUP_OBJ)
      return static_cast<std::uint8_t>((~rights & 07U) << 3U);
  }
  return S_IRWXG;
}

methods::Refusals CopyRules::filter(methods::ListEntry& entry) const {
  methods::Refusals dropped;
  const auto drop = [&](std::string_view what) {
    dropped.emplace_back("only archive mode (-a) keeps its " + std::string(what));
  };
  const std::uint32_t mode = mode_for(entry);
  if (mode != (std::exchange(entry.mode, mode) & 07777U)) drop("set-id bits");
  entry.mode &= ~std::uint32_t{bits_denied_by_acl(entry)};
  if (has_clamped_time(entry)) dropped.emplace_back("only a time from 1678 to 2262 can be kept");
  if (!entry.details) return dropped;

  FileDetails& details = *entry.details;
  if (details.xattrs_error) dropped.push_back(*details.xattrs_error);
  if (!details.xattrs) return dropped;
  if (!options_.archive) {
    if (has_xattr(details, access_acl_xattr) || has_xattr(details, default_acl_xattr)) {
      drop("access list");
    }
    if (has_xattr(details, capability_xattr)) drop("capabilities");
    const auto is_trusted = [](const Xattr& xattr) {
      return xattr.name.str().starts_with("trusted.");
    };
    if (std::ranges::any_of(*details.xattrs, is_trusted)) drop("trusted.* attributes");
    std::erase_if(*details.xattrs,
                  [](const Xattr& xattr) { return !xattr.name.str().starts_with("user."); });
  }
  std::ranges::sort(*details.xattrs);
  return dropped;
}

void CopyRules::refresh(Item& file, const FileEntry& opened) const {
  if (opened.size != file.size || opened.mtime_ns != file.mtime_ns) file.has_changed = true;
  file.mode = mode_for(opened) & ~std::uint32_t{file.denied_mode_bits};
  file.uid = opened.uid;
  file.gid = opened.gid;
  file.mtime_ns = opened.mtime_ns;
}

std::uint32_t CopyRules::mode_over_old(const Item& directory) const {
  const std::uint32_t old = directory.old_mode.value() & 07777U;
  if (options_.archive) return directory.mode;
  if (options_.delete_extra) {
    // The caller may have made this directory private, to keep what the guest sends from others.
    const bool may_open_up = !directory.is_merged_top() || direction_ == Direction::push;
    return may_open_up ? directory.mode : directory.mode & (old | S_IRWXU | S_ISVTX);
  }
  // As with `cp -r`, others keep the rights that they had, in /tmp as in a home directory.
  return directory.is_merged_top() ? old : (old & 07077U) | (directory.mode & S_IRWXU);
}

Action CopyRules::compare(const Item& item, const methods::ListEntry& old) const {
  if (item.type == FileType::dir) {
    return has_same_metadata(item, old) ? Action::none : Action::set_metadata;
  }
  if (!options_.update || item.type != old.type || item.target != old.target ||
      details_in(item).special != details_in(old).special) {
    return Action::copy;
  }
  if (item.type == FileType::file &&
      (item.size != old.size || (item.mtime_ns != old.mtime_ns && !options_.checksum))) {
    return Action::copy;
  }
  if (has_same_metadata(item, old)) return Action::none;

  // A file with other names may have one outside the destination, which must not change. And a
  // file that merely looks the same, which anybody could have put there, must get no privilege.
  return details_in(old).inode || grants_privileges(item) ? Action::copy : Action::set_metadata;
}

bool CopyRules::has_same_metadata(const Item& item, const methods::ListEntry& old) const {
  if (item.mtime_ns != old.mtime_ns) return false;
  if (item.type != FileType::symlink && item.mode != old.mode) return false;
  if (options_.archive && (item.uid != old.uid || item.gid != old.gid)) return false;

  const FileDetails& wanted = details_in(item);
  const FileDetails& found = details_in(old);
  if (!std::ranges::includes(xattrs_in(found), xattrs_in(wanted))) return false;
  if (!removes_xattrs() || wanted.xattrs_error) return true;
  return !found.xattrs_error && std::ranges::none_of(xattrs_in(found), [&](const Xattr& xattr) {
    return is_removable_xattr(xattr.name, xattr_set()) &&
           !std::ranges::binary_search(xattrs_in(wanted), xattr);
  });
}

methods::SetParams CopyRules::metadata_of(const Item& item) const {
  methods::SetParams change{.path = {}, .mtime_ns = item.mtime_ns, .type = item.type};
  if (item.type != FileType::symlink) change.mode = item.mode;

  const FileDetails& details = details_in(item);
  if (!removes_xattrs() && xattrs_in(details).empty()) return change;
  methods::Preserve& preserve = change.preserve.emplace();
  preserve.xattrs = details.xattrs;
  if (removes_xattrs() && !details.xattrs_error) preserve.remove = xattr_set();
  if (options_.archive) {
    preserve.uid = item.uid;
    preserve.gid = item.gid;
  }
  return change;
}

}  // namespace bellhop::tree
