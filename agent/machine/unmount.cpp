#include "machine/unmount.hpp"

#include "machine/freeze_order.hpp"
#include "runtime/mount_table.hpp"
#include "runtime/procfs.hpp"

#include <sys/mount.h>
#include <sys/sysmacros.h>

#include <algorithm>

namespace bellhop::agent::machine {
namespace {

/// Newest first, since a mount can depend only on older ones.
std::vector<Mount> list_mounts(const Fd& proc) {
  std::vector<Mount> mounts = list_own_mounts(proc);
  std::ranges::reverse(mounts);
  return mounts;
}

/// Removes what it can, which uncovers other mounts and frees what overlays and loop devices held.
void unmount_each(const std::vector<Mount>& mounts) {
  for (const Mount& mount : mounts) {
    const char* point = mount.point.c_str();
    if (mount.kind() != Mount::Kind::local) {
      ::umount2(point, UMOUNT_NOFOLLOW | MNT_DETACH);  // Without waiting for its server.
      continue;
    }
    // This also works for the root, and for a file system that is in use elsewhere.
    const bool is_read_only =
        ::mount(nullptr, point, nullptr, MS_REMOUNT | MS_RDONLY, nullptr) == 0;
    // A disk that is still being written stays mounted, or it could not be frozen afterwards.
    if (is_read_only || major(mount.device) == 0) ::umount2(point, UMOUNT_NOFOLLOW);
  }
}

}  // namespace

void unmount_all() {
  const Fd proc = open_private_proc();
  std::vector<Mount> mounts = list_mounts(proc);
  for (std::size_t before = SIZE_MAX; mounts.size() < before; mounts = list_mounts(proc)) {
    before = mounts.size();
    unmount_each(mounts);
  }

  // A swap file, a loop device, or a deleted file that is still open keeps a file system writable.
  // Freezing it empties its journal all the same.
  for (const DiskFileSystem& system : list_in_freeze_order()) freeze_file_system(system.top);
}

}  // namespace bellhop::agent::machine
