#include "runtime/mount_table.hpp"
#include "scan/check.hpp"
#include "scan/image/image.hpp"

#include <fmt/format.h>

#include <sys/statvfs.h>

#include <array>

namespace bellhop::agent::scan {
namespace {

/// One that is no mount of its own has the options of the mount that holds it.
void find_shared_without(Audit& audit, unsigned long option, Severity severity,
                         const char* message) {
  for (const char* path : {"/tmp", "/dev/shm"}) {
    const std::optional<Located> directory = locate(audit, path);
    struct statvfs mount{};
    if (!directory) continue;
    if (::fstatvfs(directory->place.get(), &mount) < 0) {
      audit.skip_unreadable(path);
    } else if ((mount.f_flag & option) == 0) {
      audit.add_finding(severity, path, message);
    }
  }
}

void nosuid(Audit& audit) {
  find_shared_without(audit, ST_NOSUID, Severity::medium,
                      "Every user can write here, and setuid programs work.");
}

void nodev(Audit& audit) {
  find_shared_without(audit, ST_NODEV, Severity::low,
                      "Every user can write here, and device files work.");
}

void host_share(Audit& audit) {
  const std::string table = "/proc/self/mountinfo";
  if (!require(audit, table)) return;
  for (const Mount& mount : parse_mounts(read_lines(audit, table).value_or(""))) {
    if (!mount.is_writable) continue;
    if (mount.kind() == Mount::Kind::host_share) {
      audit.add_finding(
          Severity::high, mount.point,
          fmt::format("The guest can write to its host through this {} share.", mount.type));
    } else if (mount.kind() == Mount::Kind::network) {
      audit.add_finding(
          Severity::medium, mount.point,
          fmt::format("The guest can write to another machine through this {} share.", mount.type));
    }
  }
}

constexpr auto mounts_table = std::to_array<Check>({
    {"mounts.nosuid", nosuid, "Mount a tmpfs there with nosuid and nodev."},
    {"mounts.nodev", nodev, "Mount a tmpfs there with nosuid and nodev."},
    {"mounts.host_share", host_share,
     "Share it read-only from the other side, or use push and pull."},
});

}  // namespace

std::span<const Check> mounts_checks() { return mounts_table; }

}  // namespace bellhop::agent::scan
