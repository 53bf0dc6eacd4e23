#include "machine/freeze_order.hpp"

#include "runtime/mount_table.hpp"
#include "runtime/procfs.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <linux/loop.h>
#include <linux/major.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <map>

namespace bellhop::agent::machine {
namespace {

/// Only a guard against a cycle, which the kernel should not allow.
constexpr int max_device_depth = 16;

/// How many block devices lie beneath this one, through loop devices, partitions and RAID or LVM.
int device_depth(const Fd& sysfs, dev_t device, int levels_left) {
  if (levels_left == 0) return 0;
  const std::string directory = fmt::format("dev/block/{}:{}/", major(device), minor(device));
  const auto depth_of = [&](const std::string& relative) {
    const dev_t other = parse_device_number(read_proc_file(sysfs, directory + relative + "/dev"));
    return device_depth(sysfs, other, levels_left - 1);
  };
  if (!read_proc_file(sysfs, directory + "partition").empty()) return depth_of("..");

  int depth = 0;
  for (const std::string& name : list_proc_directory("/sys/" + directory + "slaves")) {
    depth = std::max(depth, 1 + depth_of("slaves/" + name));
  }
  if (major(device) != LOOP_MAJOR) return depth;

  // The kernel gives the device of the backing file even if that file has been moved or deleted.
  const Fd loop(::open(
      ("/dev/" + uevent_value(read_proc_file(sysfs, directory + "uevent"), "DEVNAME")).c_str(),
      O_RDONLY | O_CLOEXEC));
  loop_info64 status{};
  if (::ioctl(loop.get(), LOOP_GET_STATUS64, &status) < 0) return 1;
  // For a file on btrfs or in an overlay, that is no real device, so it could be on any of them.
  if (major(status.lo_device) == 0) return max_device_depth;
  return 1 + device_depth(sysfs, status.lo_device, levels_left - 1);
}

/// btrfs has a device number of its own, and names the real device only as its source.
std::optional<dev_t> block_device_of(const Mount& mount) {
  if (major(mount.device) != 0) return mount.device;
  struct stat source{};
  const bool has_device = mount.type == "btrfs" && ::stat(mount.source.c_str(), &source) == 0;
  return has_device ? std::optional(source.st_rdev) : std::nullopt;
}

/// Empty if the path leads to another mount.
Fd open_top(const Mount& mount) {
  // With O_PATH first, since whatever covers the mount might be a device or a FIFO.
  const Fd place(::open(mount.point.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct statx status{};
  if (::statx(place.get(), "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_MNT_ID,
              &status) < 0 ||
      status.stx_mnt_id != mount.id) {
    return {};
  }
  if (S_ISDIR(status.stx_mode)) return Fd(::openat(place.get(), ".", O_RDONLY | O_CLOEXEC));
  return S_ISREG(status.stx_mode)
             ? Fd(::open(mount.point.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC))
             : Fd();
}

}  // namespace

bool freeze_file_system(const Fd& top) { return ::ioctl(top.get(), _IOWR('X', 119, int), 0) == 0; }

bool thaw_file_system(const Fd& top) { return ::ioctl(top.get(), _IOWR('X', 120, int), 0) == 0; }

std::vector<DiskFileSystem> list_in_freeze_order() {
  // The key is the depth, and then the place of the file system's first mount.
  std::map<std::pair<int, std::size_t>, DiskFileSystem, std::greater<>> ordered;
  const Fd sysfs = open_private_sysfs();
  std::map<dev_t, DiskFileSystem*> by_device;
  for (const Mount& mount : list_own_mounts(open_private_proc())) {
    if (mount.kind() != Mount::Kind::local || !mount.file_system_is_writable) continue;
    const std::optional<dev_t> device = block_device_of(mount);
    if (!device) continue;
    DiskFileSystem*& system = by_device[*device];
    if (system == nullptr)
      system = &ordered[{device_depth(sysfs, *device, max_device_depth), ordered.size()}];
    if (!system->top) *system = {mount.point, open_top(mount)};
  }
  std::vector<DiskFileSystem> systems;
  systems.reserve(ordered.size());
  for (auto& [key, system] : ordered) systems.push_back(std::move(system));
  return systems;
}

}  // namespace bellhop::agent::machine
