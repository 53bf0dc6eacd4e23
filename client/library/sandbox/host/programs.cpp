#include "library/sandbox/host/programs.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"
#include "support/words.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

namespace bellhop::sandbox {
namespace {

constexpr std::size_t max_tool_output_bytes = 16 << 20;
constexpr std::size_t complaint_bytes_kept = 2000;

/// The programs whose Debian package has another name.
constexpr auto debian_packages = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"debugfs", "e2fsprogs"},
    {"e2fsck", "e2fsprogs"},
    {"mke2fs", "e2fsprogs"},
    {"qemu-system-x86_64", "qemu-system-x86"},
    {"xz", "xz-utils"},
});

bool is_program(const Path& path) { return ::access(path.c_str(), X_OK) == 0 && !is_folder(path); }

Fd make_memory_file() { return Fd(checked(::memfd_create("output", MFD_CLOEXEC), "run a tool")); }

std::string end_of(const Fd& messages) {
  const auto size = static_cast<std::uint64_t>(stat_of(messages, "a tool's messages").st_size);
  const std::uint64_t start = size - std::min(size, complaint_bytes_kept);
  return std::string(trim(read_at(messages, start, complaint_bytes_kept, "a tool's messages")));
}

/// The settings of one `posix_spawn`.
class SpawnSettings {
 public:
  SpawnSettings(const Path& directory, std::initializer_list<int> descriptors) {
    // Copied to higher numbers first, so that placing one cannot close another.
    const auto count = static_cast<int>(descriptors.size());
    for (const int descriptor : descriptors) {
      copies_.emplace_back(checked(::fcntl(descriptor, F_DUPFD_CLOEXEC, count), "run a program"));
    }
    ::posix_spawn_file_actions_init(&actions_);
    ::posix_spawn_file_actions_addchdir_np(&actions_, directory.c_str());
    for (int number = 0; const Fd& copy : copies_) {
      ::posix_spawn_file_actions_adddup2(&actions_, copy.get(), number++);
    }
#if __GLIBC_PREREQ(2, 34)
    ::posix_spawn_file_actions_addclosefrom_np(&actions_, count);  // Asio's are not close-on-exec.
#endif

    ::posix_spawnattr_init(&attributes_);
    sigset_t signals{};
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes_, &signals);
    ::sigfillset(&signals);
    ::posix_spawnattr_setsigdefault(&attributes_, &signals);
    ::posix_spawnattr_setflags(&attributes_,
                               POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    ::posix_spawnattr_destroy(&attributes_);
    ::posix_spawn_file_actions_destroy(&actions_);
  }

  pid_t spawn(const Words& words) const {
    const std::vector<char*> arguments = pointers_to(words);
    pid_t child = 0;
    const int error =
        ::posix_spawn(&child, arguments[0], &actions_, &attributes_, arguments.data(), environ);
    if (error != 0) throw Error::from_errno(error, "run " + words.front());
    return child;
  }

 private:
  std::vector<Fd> copies_;
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

}  // namespace

std::optional<Path> find_program(const std::string& name) {
  if (contains(name, "/")) {
    return is_program(name) ? std::optional(std::filesystem::absolute(name)) : std::nullopt;
  }
  const std::string path =
      fmt::format("{}:/usr/local/bin:/usr/bin:/usr/sbin:/sbin", environment_variable("PATH"));
  for (std::string_view rest = path; !rest.empty();) {
    const Path directory = cut(rest, ':');
    if (!directory.empty() && is_program(directory / name)) return absolute(directory / name);
  }
  return std::nullopt;
}

Path require_program(const std::string& name) {
  if (auto found = find_program(name)) return std::move(*found);
  std::string_view package = name;
  for (const auto& [program, its_package] : debian_packages) {
    if (program == name) package = its_package;
  }
  throw Error(Errc::not_found,
              fmt::format("there is no {} on PATH; on Debian, run: apt install {}", name, package));
}

Path require_own_program(const std::string& name) {
  std::error_code ignored;
  const Path beside = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  // In a build directory, each program is in the folder of its source.
  for (const Path& candidate :
       {beside / name, beside / "../client" / name, beside / "../agent" / name}) {
    if (!beside.empty() && is_program(candidate)) return candidate.lexically_normal();
  }
  if (auto found = find_program(name)) return std::move(*found);
  throw Error(Errc::not_found,
              fmt::format("there is no {} beside this program or on PATH; install the packages "
                          "bellhop and bellhop-agent",
                          name));
}

pid_t start_program(const Words& words, const Path& directory,
                    std::initializer_list<int> descriptors) {
  return SpawnSettings(directory, descriptors).spawn(words);
}

int wait_for_exit(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_errno("wait for a child, which needs SIGCHLD not to be ignored");
  }
  return status;
}

std::string describe_exit(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = ::sigabbrev_np(WTERMSIG(status));
  return name != nullptr ? fmt::format("died of SIG{}", name) : "died of a signal";
}

std::string ToolRunner::run(const Words& words) const {
  const Fd output = make_memory_file();
  run_into(words, output);
  return read_at(output, 0,
                 std::min<std::size_t>(max_tool_output_bytes,
                                       static_cast<std::size_t>(stat_of(output, words[0]).st_size)),
                 words[0]);
}

void ToolRunner::run_into(const Words& words, const Fd& output) const {
  Words found = words;
  found[0] = require_program(words[0]);
  const Fd messages = make_memory_file();
  const pid_t child = start_program(found, directory, {lock, output.get(), messages.get()});
  {
    // SIGINT, since that is the signal on which fakeroot stops its daemon.
    const std::stop_callback interrupt(stop, [child] { ::kill(-child, SIGINT); });
    // The child is not reaped yet, so its id cannot be reused while the callback may run.
    siginfo_t ended{};
    while (::waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOWAIT) < 0 &&
           errno == EINTR) {
    }
  }
  const int status = wait_for_exit(child);
  if (stop.stop_requested()) throw Error(Errc::cancelled, "the build was cancelled");
  if (status == 0) return;
  throw Error(Errc::io,
              fmt::format("{} {}: {}", words[0], describe_exit(status), end_of(messages)));
}

}  // namespace bellhop::sandbox
