#include "boot/mount.hpp"

#include "boot/block_devices.hpp"
#include "boot/modules.hpp"
#include "boot/superblock.hpp"
#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "support/words.hpp"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/swap.h>

namespace bellhop::agent::boot {
namespace {

constexpr const char* fstab_path = "/etc/fstab";
constexpr std::chrono::seconds max_wait_for_device(3);

bool has_file_type(const std::string& path, mode_t type) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/// A machine runs without its swap, which a stock image often names and a sandbox cannot have.
bool may_fail(const MountRequest& request) {
  return request.options.may_fail || request.type == "swap";
}

std::string find_source(const MountRequest& request) {
  // A share is named by a tag, which by custom is often `/dev/root`.
  const bool is_share = request.type == "virtiofs" || request.type == "9p";
  if (is_share || !names_block_device(request.source)) return request.source;
  return find_block_device(request.source,
                           may_fail(request) ? Duration::zero() : max_wait_for_device);
}

std::string probe_type(const std::string& device) {
  const Fd disk(checked(::open(device.c_str(), O_RDONLY | O_CLOEXEC), "open", device));
  if (const auto found = read_superblock(disk)) return found->type;
  throw Error(Errc::io,
              device + " holds no file system of a known type; make one, as with mkfs.ext4");
}

void mount_bind(const MountRequest& request) {
  const char* target = request.target.c_str();
  if (!has_file_type(request.source, S_IFREG)) {
    make_directories(request.target);
  } else if (::access(target, F_OK) < 0) {
    make_directories(split_path(request.target).parent);
    write_new_file(request.target, "", 0644);
  }
  const unsigned long flags = request.options.flags;
  const std::string subject = fmt::format("{} on {}", request.source, target);
  checked(::mount(request.source.c_str(), target, nullptr, flags, nullptr), "mount", subject);

  // The first call takes no flag but these two.
  if ((flags & ~static_cast<unsigned long>(MS_BIND | MS_REC)) == 0) return;
  checked(::mount(nullptr, target, nullptr, MS_REMOUNT | flags | restrictions_of(target), nullptr),
          "mount", subject);
}

void apply_fstab_line(const MountRequest& request) {
  const char* target = request.target.c_str();
  if (request.type == "swap") {
    const std::string source = find_source(request);
    if (::swapon(source.c_str(), 0) < 0 && errno != EBUSY) throw_errno("swap to", source);
  } else if (!is_mount_point(request.target) || (request.options.flags & MS_BIND) != 0) {
    mount_file_system(request);
  } else if (!names_block_device(request.source) &&
             (request.options.flags != 0 || !request.options.data.empty())) {
    // Such as /proc or /dev/shm, which the agent has mounted, and for which the line has options.
    checked(::mount(nullptr, target, nullptr,
                    MS_REMOUNT | request.options.flags | restrictions_of(target),
                    request.options.data.c_str()),
            "remount", target);
  }
  if (const unsigned long kind = request.options.propagation; kind != 0) {
    checked(::mount(nullptr, target, nullptr, kind, nullptr), "set the propagation of", target);
  }
}

}  // namespace

bool is_mount_point(const std::string& path) {
  // Device numbers would not tell, since each btrfs subvolume has its own.
  struct statx status{};
  return ::statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

unsigned long restrictions_of(const std::string& path) {
  struct statvfs status{};
  checked(::statvfs(path.c_str(), &status), "examine", path);
  return status.f_flag & (MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC);
}

void mount_file_system(const MountRequest& request) {
  const MountOptions& options = request.options;
  if ((options.flags & MS_BIND) != 0) {
    mount_bind(request);
    return;
  }

  std::string source = find_source(request);
  std::optional<LoopDevice> loop;
  if (source.starts_with('/') && has_file_type(source, S_IFREG)) {
    const bool is_read_only =
        (options.flags & MS_RDONLY) != 0 || ::access(source.c_str(), W_OK) < 0;
    source = loop.emplace(source, is_read_only).path;
  }
  const std::string type =
      request.type == "auto" || contains(request.type, ",") ? probe_type(source) : request.type;
  load_file_system_modules(type);
  make_directories(request.target);

  const auto mount_with = [&](unsigned long flags) {
    return ::mount(source.c_str(), request.target.c_str(), type.c_str(), flags,
                   options.data.c_str()) == 0;
  };
  if (mount_with(options.flags)) return;
  if ((errno == EROFS || errno == EACCES) && mount_with(options.flags | MS_RDONLY)) return;
  if (errno == ENODEV) {
    throw Error(
        Errc::unsupported,
        fmt::format("the kernel has no {} file system, and no module for it was found", type));
  }
  throw_errno("mount", fmt::format("{} as {} on {}{}{}", request.source, type, request.target,
                                   options.data.empty() ? "" : " with ", options.data));
}

std::vector<MountRequest> read_fstab() {
  if (::access(fstab_path, F_OK) < 0) return {};
  return parse_fstab(read_regular_text_file(fstab_path));
}

void mount_fstab(const std::vector<MountRequest>& lines, Warnings& warnings) {
  for (const MountRequest& request : lines) {
    const auto apply = [&] {
      naming_step(fmt::format("{}, line {}", fstab_path, request.line),
                  [&] { apply_fstab_line(request); });
    };
    if (may_fail(request)) {
      warnings.attempt(apply);
    } else {
      apply();
    }
  }
}

}  // namespace bellhop::agent::boot
