#include "boot/basics.hpp"

#include "boot/modules.hpp"
#include "boot/mount.hpp"
#include "os/fd.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>

namespace bellhop::agent::boot {
namespace {

struct BootMount {
  const char* path;
  const char* type;
  unsigned long flags;
  const char* options = nullptr;
};

constexpr unsigned long restrictive_flags = MS_NOSUID | MS_NODEV | MS_NOEXEC;

/// Each could otherwise take half of memory, and the kernel panics when files have taken it all.
constexpr auto mounts = std::to_array<BootMount>({
    {"/proc", "proc", restrictive_flags},
    {"/sys", "sysfs", restrictive_flags},
    {"/dev", "devtmpfs", MS_NOSUID, "mode=0755,size=4m"},
    {"/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "gid=5,mode=0620,ptmxmode=0666"},
    {"/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777"},
    {"/run", "tmpfs", MS_NOSUID | MS_NODEV, "mode=0755,size=20%"},
    {"/run/lock", "tmpfs", restrictive_flags, "mode=1777,size=1m"},
    {"/sys/fs/cgroup", "cgroup2", restrictive_flags},
});

/// As systemd sets it.
constexpr rlim_t max_descriptors = 512 << 10;

void mount_if_missing(const BootMount& mount) {
  if (is_mount_point(mount.path)) return;
  if (::mkdir(mount.path, 0755) < 0 && errno != EEXIST) throw_errno("create", mount.path);
  checked(::mount(mount.type, mount.path, mount.type, mount.flags, mount.options), "mount",
          mount.path);
}

/// devtmpfs holds only devices.
void link_descriptors() {
  for (const auto& [link, target] :
       {std::pair("/dev/fd", "/proc/self/fd"), std::pair("/dev/stdin", "/proc/self/fd/0"),
        std::pair("/dev/stdout", "/proc/self/fd/1"), std::pair("/dev/stderr", "/proc/self/fd/2")}) {
    if (::symlink(target, link) < 0 && errno != EEXIST) throw_errno("create", link);
  }
}

/// The kernel opens it for init only if it was there before any mount.
void open_console() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Each open takes the lowest free number.
    if (::fcntl(fd, F_GETFD) < 0)
      checked(::open("/dev/console", O_RDWR | O_NOCTTY), "open /dev/console");
  }
}

void bring_loopback_up() {
  constexpr std::string_view action = "bring loopback up";
  const Fd socket(checked(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), action));
  ifreq interface{};
  std::string_view("lo").copy(interface.ifr_name, IFNAMSIZ);
  checked(::ioctl(socket.get(), SIOCGIFFLAGS, &interface), action);
  interface.ifr_flags |= IFF_UP;
  checked(::ioctl(socket.get(), SIOCSIFFLAGS, &interface), action);
}

void write_setting(const char* path, std::string_view value) {
  write_all(Fd(checked(::open(path, O_WRONLY | O_CLOEXEC), "open", path)).get(), value, path);
}

void protect_from_oom_killer() { write_setting("/proc/self/oom_score_adj", "-1000"); }

/// As distributions do. Otherwise a user could make a hard link to any file, or to a link of
/// root's, and so steer a change that is aimed at the user's own directory.
void protect_hard_links() { write_setting("/proc/sys/fs/protected_hardlinks", "1"); }

/// The kernel starts init with a hard limit of 4,096.
void raise_hard_descriptor_limit() {
  rlimit limit{};
  checked(::getrlimit(RLIMIT_NOFILE, &limit), "read the descriptor limit");
  limit.rlim_max = std::max(limit.rlim_max, max_descriptors);
  checked(::setrlimit(RLIMIT_NOFILE, &limit), "raise the descriptor limit");
}

template <class Step, class... Arguments>
void attempt_step(std::vector<std::string>& failures, Step step,
                  const Arguments&... arguments) try {
  step(arguments...);
} catch (const Error& error) {
  failures.push_back(error.message());
}

}  // namespace

bool claim_init() {
  // The kernel refuses this in any other namespace, and unlike a look at /proc it needs no mount.
  return ::getpid() == 1 && ::reboot(RB_DISABLE_CAD) == 0;
}

std::vector<std::string> mount_kernel_file_systems() {
  std::vector<std::string> failures;
  for (const BootMount& mount : mounts) attempt_step(failures, mount_if_missing, mount);
  return failures;
}

std::vector<std::string> set_up_basics() {
  ::umask(022);
  std::vector<std::string> failures = mount_kernel_file_systems();
  for (std::string& failure : load_drivers()) failures.push_back(std::move(failure));
  for (const auto step :
       {link_descriptors, open_console, bring_loopback_up, protect_from_oom_killer,
        protect_hard_links, raise_hard_descriptor_limit}) {
    attempt_step(failures, step);
  }
  return failures;
}

}  // namespace bellhop::agent::boot
