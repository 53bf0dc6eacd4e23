#include "methods/file_metadata.hpp"

#include "methods/file_entry.hpp"
#include "os/atomic_file.hpp"
#include "os/extents.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "os/xattrs.hpp"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>

namespace bellhop {
namespace {

using methods::FileDetails;
using methods::Refusals;
using methods::Xattr;
using methods::XattrSet;

/// In the order of `SpecialType`.
constexpr std::array<mode_t, 4> special_formats = {S_IFIFO, S_IFSOCK, S_IFCHR, S_IFBLK};

constexpr std::uint32_t no_change = UINT32_MAX;

bool grants_rights(std::string_view name) {
  return name == access_acl_xattr || name == default_acl_xattr || name == capability_xattr;
}

std::size_t memory_of_xattr(const Xattr& xattr) {
  return sizeof xattr + xattr.name.size() + xattr.value.size();
}

/// Only regular files and directories can have the attributes of users.
bool may_have_xattrs(const struct stat& status, XattrSet set) {
  return set == XattrSet::all || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode);
}

void read_xattrs(const Fd& file, XattrSet set, FileDetails& details, std::string_view path) {
  std::vector<std::string> names = xattr_names(file, path);
  std::ranges::sort(names);
  std::size_t bytes = 0;
  for (std::string& name : names) {
    if (set == XattrSet::user && !is_removable_xattr(name, XattrSet::all)) continue;
    std::optional<std::string> value = xattr_value(file, name);
    if (!value && errno == ENODATA) continue;  // It was removed meanwhile.
    if (!value) throw_errno("read the attribute", name);
    Xattr xattr{std::move(name), std::move(*value)};
    bytes += memory_of_xattr(xattr);
    if (bytes > max_xattr_bytes) {
      throw Error(Errc::too_large,
                  fmt::format("its attributes take over {} KiB", max_xattr_bytes >> 10U));
    }
    (details.xattrs ? *details.xattrs : details.xattrs.emplace()).push_back(std::move(xattr));
  }
}

void note_refusal(Refusals& refusals, std::string_view action, std::string_view subject) {
  const int reason = errno;
  refusals.emplace_back(Error::from_errno(reason, fmt::format("{} {}", action, subject)).message());
}

bool set_owner(const Fd& file, std::optional<std::uint32_t> uid, std::optional<std::uint32_t> gid) {
  return ::fchownat(file.get(), "", uid.value_or(no_change), gid.value_or(no_change),
                    AT_EMPTY_PATH) == 0;
}

/// What has to be done to a file's extended attributes.
struct XattrChanges {
  std::vector<std::string> to_remove;
  std::vector<Xattr> to_set;
};

XattrChanges find_xattr_changes(const Fd& file, const struct stat& status,
                                const methods::Preserve& wanted, Refusals& refusals,
                                std::string_view path) {
  XattrChanges changes{{}, wanted.xattrs.value_or(std::vector<Xattr>())};
  if (wanted.remove && may_have_xattrs(status, *wanted.remove)) {
    try {
      changes.to_remove = xattr_names(file, path);
    } catch (const Error& error) {
      refusals.emplace_back(error.message());
    }
    std::erase_if(changes.to_remove, [&](const std::string& name) {
      return !is_removable_xattr(name, *wanted.remove) ||
             std::ranges::count(changes.to_set, Bytes(name), &Xattr::name) > 0;
    });
  }
  // A security label may be right already, where this user could not set it.
  std::erase_if(changes.to_set, [&](const Xattr& xattr) {
    return xattr_value(file, xattr.name.str()) == xattr.value.str();
  });
  // The access list comes last, since it may take away the right to set the others.
  std::ranges::partition(changes.to_set,
                         [](const Xattr& xattr) { return xattr.name != access_acl_xattr; });
  return changes;
}

}  // namespace

bool is_removable_xattr(std::string_view name, XattrSet set) {
  return name.starts_with("user.") ||
         (set == XattrSet::all && (grants_rights(name) || name.starts_with("trusted.")));
}

std::shared_ptr<FileDetails> details_of(const Fd& file, const struct stat& status, XattrSet set,
                                        std::string_view path) {
  FileDetails details;
  if (status.st_nlink > 1 && !S_ISDIR(status.st_mode)) {
    details.inode = fmt::format("{}:{}", status.st_dev, status.st_ino);
  }
  const auto* format = std::ranges::find(special_formats, status.st_mode & S_IFMT);
  if (format != special_formats.end()) {
    details.special = {static_cast<methods::SpecialType>(format - special_formats.begin()),
                       major(status.st_rdev), minor(status.st_rdev)};
  }
  try {
    if (file && may_have_xattrs(status, set)) read_xattrs(file, set, details, path);
  } catch (const Error& error) {
    details.xattrs_error = error.message();
  }
  if (file && may_have_holes(status) && !is_pseudo(file.get()) &&
      (::fcntl(file.get(), F_GETFL) & O_PATH) == 0 &&
      has_holes(file, static_cast<std::uint64_t>(status.st_size), path)) {
    details.sparse = true;
  }
  return details == FileDetails() ? nullptr : std::make_shared<FileDetails>(std::move(details));
}

std::size_t memory_of(const FileDetails& details) {
  std::size_t bytes = sizeof details + (details.inode ? details.inode->size() : 0) +
                      (details.xattrs_error ? details.xattrs_error->size() : 0);
  if (details.xattrs) {
    for (const Xattr& xattr : *details.xattrs) bytes += memory_of_xattr(xattr);
  }
  return bytes;
}

Refusals preserve(const Fd& file, const methods::Preserve& wanted,
                  std::optional<std::uint32_t>& mode, std::string_view path) {
  Refusals refusals;
  const struct stat status = stat_of(file, path);
  const uid_t uid = wanted.uid.value_or(status.st_uid);
  const gid_t gid = wanted.gid.value_or(status.st_gid);
  // The owner comes first, since a change of owner removes set-id bits and capabilities.
  if (uid != status.st_uid || gid != status.st_gid) {
    errno = EINVAL;
    if (uid == no_change || gid == no_change || !set_owner(file, uid, gid)) {
      note_refusal(refusals, "set the owner", fmt::format("{}:{}", uid, gid));
      set_owner(file, std::nullopt, gid);
      if (mode) *mode &= 01777U;
    }
  }

  const XattrChanges changes = find_xattr_changes(file, status, wanted, refusals, path);
  if (changes.to_remove.empty() && changes.to_set.empty()) return refusals;
  // To change a user's attributes takes the right to write, even for the owner. The mode is read
  // anew, or this would bring back the set-id bits that the change of owner has removed.
  const mode_t mode_now = stat_of(file, path).st_mode & 07777U;
  if ((mode_now & S_IWUSR) == 0 && try_set_mode(file, mode_now | S_IWUSR))
    mode = mode.value_or(mode_now);
  for (const std::string& name : changes.to_remove) {
    if (!remove_xattr(file, name) && errno != ENODATA) {
      note_refusal(refusals, "remove the attribute", name);
    }
  }
  for (const auto& [name, value] : changes.to_set) {
    errno = EINVAL;
    if (name.str().find('\0') != std::string::npos || !set_xattr(file, name.str(), value)) {
      note_refusal(refusals, "set the attribute", name);
    }
  }
  return refusals;
}

Refusals set_metadata(const Fd& file, int directory, const char* name,
                      const methods::SetParams& change, std::string_view path) {
  const FileType type = entry_of(stat_of(file, path)).type;
  if (type != change.type.value_or(type)) {
    throw Error(Errc::io, fmt::format("change {}: it was replaced meanwhile", path));
  }
  // First, since it clears set-id bits.
  if ((change.uid || change.gid) && !set_owner(file, change.uid, change.gid)) {
    throw_errno("set the owner of", path);
  }
  std::optional<std::uint32_t> mode = change.mode;
  Refusals refusals = change.preserve ? preserve(file, *change.preserve, mode, path) : Refusals();
  if (change.mtime_ns) {
    const auto times = modified_at(*change.mtime_ns);
    if (::futimens(file.get(), times.data()) < 0 &&
        (errno != EBADF || ::utimensat(directory, name, times.data(), AT_SYMLINK_NOFOLLOW) < 0)) {
      throw_errno("set the time of", path);
    }
  }
  if (mode && type != FileType::symlink) set_mode(file, *mode, path);
  return refusals;
}

void publish_special_file(const methods::SpecialFile& special, int directory,
                          const std::string& name, std::string_view path) {
  const mode_t mode = special_formats.at(static_cast<std::size_t>(special.type)) | 0600U;
  const dev_t device = makedev(special.device_major, special.device_minor);
  const auto create = [&](const char* as) { return ::mknodat(directory, as, mode, device); };
  publish_name(directory, name, create, fmt::format("create {}", path));
}

}  // namespace bellhop
