#include "machine/limits.hpp"

#include "machine/overlay_paths.hpp"
#include "os/posix.hpp"
#include "runtime/procfs.hpp"
#include "support/number.hpp"

#include <fmt/format.h>

#include <linux/magic.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <algorithm>
#include <vector>

namespace bellhop::agent::machine {
namespace {

constexpr std::uint64_t mib = 1 << 20;

/// What the workload can make the agent hold, and the kernel allocate outside any cgroup.
constexpr std::uint64_t room_for_agent = 8 * mib;
constexpr std::uint64_t room_for_each_command = 48 << 10;

/// A larger machine leaves an eighth, up to this, which holds the whole default memory budget.
constexpr std::uint64_t ample_room = 80 * mib;

/// For the threads of the agent and of the kernel.
constexpr std::uint64_t reserved_tasks = 128;

struct MemoryFileSystem {
  const char* path;
  std::uint64_t weight;
  std::uint64_t used_bytes = 0;
  std::uint64_t free_bytes = 0;
  unsigned long flags = 0;
};

/// One that is larger than tmpfs's default was sized on purpose, and is left out.
std::vector<MemoryFileSystem> find_memory_file_systems() {
  std::vector<MemoryFileSystem> found;
  for (MemoryFileSystem each :
       {MemoryFileSystem{"/", 2}, {overlay_store, 2}, {"/tmp", 2}, {"/dev/shm", 1}}) {
    struct stat status{};
    struct stat parent{};
    struct statfs system{};
    if (::stat(each.path, &status) < 0 ||
        ::stat(fmt::format("{}/..", each.path).c_str(), &parent) < 0 ||
        ::statfs(each.path, &system) < 0 || system.f_type != TMPFS_MAGIC)
      continue;
    const bool is_mount_point = status.st_dev != parent.st_dev || status.st_ino == parent.st_ino;
    const auto block = static_cast<std::uint64_t>(system.f_bsize);
    if (!is_mount_point || system.f_blocks * block > total_memory() / 2 + block) continue;

    each.used_bytes = (system.f_blocks - system.f_bfree) * block;
    each.free_bytes = system.f_bfree * block;
    each.flags =
        static_cast<unsigned long>(system.f_flags) & (MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC);
    found.push_back(each);
  }
  return found;
}

}  // namespace

std::uint64_t default_command_memory(std::uint64_t budget_bytes, std::uint64_t max_jobs) {
  const std::uint64_t available =
      figure_in(read_proc_file("/proc/meminfo"), "MemAvailable:").value_or(0) * 1024;
  const std::uint64_t jobs_output = budget_bytes / 2;
  const std::uint64_t room =
      std::max(room_for_agent + jobs_output + max_jobs * room_for_each_command,
               std::min(available / 8, ample_room));
  return available - std::min(room, available / 2);
}

std::uint64_t default_command_processes() {
  const auto setting = [](const char* path) {
    return parse_number<std::uint64_t>(read_proc_file(path)).value_or(0);
  };
  const std::uint64_t tasks =
      std::min(setting("/proc/sys/kernel/threads-max"), setting("/proc/sys/kernel/pid_max"));
  return tasks - std::min(std::max(tasks / 4, reserved_tasks), tasks * 3 / 4);
}

std::size_t default_memory_budget_mib(std::size_t default_mib) {
  return std::clamp<std::size_t>(total_memory() / 6 / mib, 8, default_mib);
}

void fit_memory_file_systems(std::uint64_t command_memory) {
  const std::vector<MemoryFileSystem> systems = find_memory_file_systems();
  std::uint64_t weights = 0;
  for (const MemoryFileSystem& each : systems) weights += each.weight;

  for (const MemoryFileSystem& each : systems) {
    const std::uint64_t share = command_memory / 4 * 3 * each.weight / weights;
    if (each.free_bytes <= share) continue;
    const std::string options = fmt::format("size={}", each.used_bytes + share);
    checked(::mount(nullptr, each.path, nullptr, MS_REMOUNT | each.flags, options.c_str()),
            "resize", each.path);
  }
}

}  // namespace bellhop::agent::machine
