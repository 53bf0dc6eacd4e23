#include "boot/root.hpp"

#include "boot/basics.hpp"
#include "boot/block_devices.hpp"
#include "boot/mount.hpp"
#include "machine/overlay_paths.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/mount_table.hpp"
#include "runtime/own_path.hpp"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>

namespace bellhop::agent::boot {
namespace {

/// Where a new root is mounted until it is switched to.
constexpr const char* next_root = "/run/next-root";

bool is_read_only(const char* path) {
  struct statvfs status{};
  return ::statvfs(path, &status) == 0 && (status.f_flag & ST_RDONLY) != 0;
}

/// The old root stays mounted beneath the new one, since an initramfs cannot be unmounted.
void switch_to_next_root(Warnings& warnings) {
  checked(::chdir(next_root), "enter", next_root);
  checked(::mount(".", "/", nullptr, MS_MOVE, nullptr), "move the new root to /");

  // Until the `chroot`, absolute paths still start in the old root, and relative ones in the new.
  ::rmdir(next_root);
  for (const std::string name : {"dev", "proc", "sys", "run"}) {
    ::mkdir(name.c_str(), 0755);
    ::mount(("/" + name).c_str(), name.c_str(), nullptr, MS_MOVE, nullptr);
  }
  checked(::chroot("."), "switch to the new root");
  checked(::chdir("/"), "enter the new root");

  // This names any of those that could not be moved.
  for (const std::string& failure : mount_kernel_file_systems()) warnings.add(failure);
}

/// Only root may enter, since changing an overlay's layers directly would corrupt it.
void make_overlay_directory() {
  if (!is_mount_point("/run")) throw Error(Errc::not_found, "the image needs a directory /run");
  if (::mkdir(machine::overlay_directory, 0700) < 0 && errno != EEXIST)
    throw_errno("create", machine::overlay_directory);
}

/// Mounts an overlay of `lower` on `target`, with its changes in the directory `store`.
void mount_overlay(const std::string& lower, const std::string& store, const std::string& target) {
  const std::string upper = store + "/upper";
  if (::access(upper.c_str(), F_OK) < 0) {
    // The top of an overlay has the mode and the owner of this directory.
    struct stat status{};
    checked(::stat(lower.c_str(), &status), "examine", lower);
    make_directories(upper);
    checked(::chown(upper.c_str(), status.st_uid, status.st_gid), "create", upper);
    checked(::chmod(upper.c_str(), status.st_mode & ALLPERMS), "create", upper);
  }
  make_directories(store + "/work");
  // Without `redirect_dir`, renaming a directory of the image would fail with EXDEV.
  const std::string data =
      fmt::format("lowerdir={},upperdir={},workdir={}/work,redirect_dir=on", lower, upper, store);
  // The kernel goes by the overlay's flags, and not by those of its layers.
  const unsigned long flags = restrictions_of(lower) & ~static_cast<unsigned long>(MS_RDONLY);
  mount_file_system({"overlay", target, "overlay", {.flags = flags, .data = data}});
}

}  // namespace

bool must_leave_initramfs(const KernelCommandLine& command_line) {
  const std::optional<std::string> root = command_line.value("root");
  // `root=/dev/ram0` is a customary way to say that the initramfs is the root.
  if (!root || root->starts_with("/dev/ram")) return false;
  return std::ranges::any_of(list_own_mounts(), [](const Mount& mount) {
    return mount.point == "/" && mount.type == "rootfs";
  });
}

void leave_initramfs(const KernelCommandLine& command_line, Warnings& warnings) {
  MountRequest root{command_line.value("root").value(), next_root,
                    command_line.value("rootfstype").value_or("auto"),
                    parse_mount_options(command_line.value("rootflags").value_or(""))};
  root.options.flags |= MS_RDONLY;
  mount_file_system(root);

  // It keeps the agent's binary and the modules. Nothing limits its size, so users are kept out.
  checked(::chmod("/", 0700), "protect the initramfs");
  mount_file_system({"/", initramfs_path, "none", {.flags = MS_BIND}});
  switch_to_next_root(warnings);
}

void make_root_writable(const KernelCommandLine& command_line) {
  const MountOptions options = parse_mount_options(command_line.value("rootflags").value_or(""));
  const unsigned long flags = options.flags & ~static_cast<unsigned long>(MS_RDONLY);
  checked(::mount(nullptr, "/", nullptr, MS_REMOUNT | flags, nullptr), "make the root writable");
}

void overlay_root(const std::string& store, Warnings& warnings) {
  make_overlay_directory();
  if (store == "tmpfs") {
    mount_file_system({"tmpfs", machine::overlay_store, "tmpfs", {.data = "mode=0755"}});
  } else {
    mount_file_system({store, machine::overlay_store});
    if (is_read_only(machine::overlay_store)) throw Error(Errc::io, "the device is read-only");
  }
  // Other machines may share the image, so not even its superblock is to be written again.
  if (!is_read_only("/")) {
    checked(::mount(nullptr, "/", nullptr, MS_REMOUNT | MS_RDONLY | restrictions_of("/"), nullptr),
            "make the image read-only");
  }
  mount_overlay("/", machine::overlay_store, next_root);
  switch_to_next_root(warnings);
}

void overlay_read_only_etc() {
  const auto has_entry = [](const char* path) { return stat_at(AT_FDCWD, path, path).has_value(); };
  if (!is_read_only("/etc") || (has_entry("/etc/hosts") && has_entry("/etc/resolv.conf"))) return;
  make_overlay_directory();
  mount_overlay("/etc", machine::etc_overlay_store, machine::writable_etc);
  mount_file_system({machine::writable_etc, "/etc", "none", {.flags = MS_BIND | MS_RDONLY}});
}

void make_tmp_writable() {
  if (is_mount_point("/tmp")) return;
  if (!is_read_only("/tmp") && (::access("/tmp", F_OK) == 0 || !is_read_only("/"))) return;
  mount_file_system(
      {"tmpfs", "/tmp", "tmpfs", {.flags = MS_NOSUID | MS_NODEV, .data = "mode=1777"}});
}

}  // namespace bellhop::agent::boot
