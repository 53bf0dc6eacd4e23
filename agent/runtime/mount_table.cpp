#include "runtime/mount_table.hpp"

#include "runtime/procfs.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <fcntl.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace bellhop::agent {
namespace {

constexpr auto pseudo_types = std::to_array<std::string_view>(
    {"autofs",  "binder",  "binfmt_misc", "bpf",      "cgroup",     "cgroup2",    "configfs",
     "cpuset",  "debugfs", "devpts",      "efivarfs", "fusectl",    "mqueue",     "nfsd",
     "nsfs",    "proc",    "pstore",      "resctrl",  "rpc_pipefs", "securityfs", "selinuxfs",
     "smackfs", "sysfs",   "tracefs",     "xenfs"});

constexpr auto host_share_types = std::to_array<std::string_view>(
    {"9p", "fuse.prl_fsd", "fuse.vmhgfs-fuse", "prl_fs", "vboxsf", "virtiofs", "vmhgfs"});

constexpr auto network_types = std::to_array<std::string_view>(
    {"afs", "beegfs", "ceph", "cifs", "coda", "fuse.glusterfs", "fuse.sshfs", "gfs2", "lustre",
     "nfs", "nfs4", "ocfs2", "pvfs2", "smb3"});

}  // namespace

std::string unescape_octal(std::string_view field) {
  std::string text;
  while (!field.empty()) {
    const bool may_be_escape = field.size() >= 4 && field.front() == '\\';
    const auto byte =
        may_be_escape ? parse_number<unsigned>(field.substr(1, 3), 255, 8) : std::nullopt;
    text += byte ? static_cast<char>(*byte) : field.front();
    field.remove_prefix(byte ? 4 : 1);
  }
  return text;
}

Mount::Kind Mount::kind() const {
  if (std::ranges::count(pseudo_types, type) > 0) return Kind::pseudo;
  if (std::ranges::count(host_share_types, type) > 0) return Kind::host_share;
  if (std::ranges::count(network_types, type) > 0) return Kind::network;
  return type.starts_with("fuse") ? Kind::user_space : Kind::local;
}

std::vector<Mount> parse_mounts(std::string_view mountinfo) {
  // id parent device root point options [tags...] - type source options-of-the-file-system
  std::vector<Mount> mounts;
  for (std::string_view line : lines_of(mountinfo)) {
    // At spaces alone: a mount's path may hold other white space as it is.
    std::vector<std::string_view> fields;
    while (!line.empty()) fields.push_back(cut(line, ' '));
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 6 || fields.end() - dash < 3) continue;
    const bool file_system_is_writable = fields.back().starts_with("rw");
    mounts.push_back({
        .id = parse_number<std::uint64_t>(fields[0]).value_or(0),
        .parent = parse_number<std::uint64_t>(fields[1]).value_or(0),
        .point = unescape_octal(fields[4]),
        .type = std::string(dash[1]),
        .is_writable = file_system_is_writable && fields[5].starts_with("rw"),
        .file_system_is_writable = file_system_is_writable,
        .device = parse_device_number(fields[2]),
        .source = unescape_octal(dash[2]),
    });
  }
  return mounts;
}

std::vector<Mount> list_own_mounts(const Fd& proc) {
  constexpr std::size_t max_mountinfo_bytes = 16 << 20;
  return parse_mounts(read_proc_file(proc, "self/mountinfo", max_mountinfo_bytes));
}

std::vector<Mount> list_own_mounts() {
  return list_own_mounts(Fd(::open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC)));
}

std::vector<Mount> without_covered(const std::vector<Mount>& mounts) {
  std::map<std::uint64_t, const Mount*> by_id;
  std::set<std::pair<std::uint64_t, std::string_view>> places;  // A parent, and a path on it.
  for (const Mount& mount : mounts) {
    by_id[mount.id] = &mount;
    if (mount.parent != mount.id) places.emplace(mount.parent, mount.point);
  }
  const auto is_below_sibling = [&](const Mount& mount) {
    for (std::string_view path = mount.point; path.find('/', 1) != std::string_view::npos;) {
      path = path.substr(0, path.rfind('/'));
      if (places.contains({mount.parent, path})) return true;
    }
    return false;
  };

  std::vector<Mount> visible;
  for (const Mount& mount : mounts) {
    bool is_covered = places.contains({mount.id, mount.point});
    // Counted, since the table can change while it is read, and so hold a cycle.
    const Mount* step = &mount;
    for (int levels = 0; step != nullptr && !is_covered && levels < 64; ++levels) {
      is_covered = is_below_sibling(*step);
      step = step->parent == step->id ? nullptr : by_id[step->parent];
    }
    if (!is_covered) visible.push_back(mount);
  }
  return visible;
}

dev_t parse_device_number(std::string_view text) {
  const unsigned major_part = parse_number<unsigned>(cut(text, ':')).value_or(0);
  return makedev(major_part, parse_number<unsigned>(text).value_or(0));
}

}  // namespace bellhop::agent
