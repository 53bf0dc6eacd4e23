#include "exec/start/spawn.hpp"

#include "exec/start/clone3.hpp"
#include "exec/start/diagnosis.hpp"
#include "os/posix.hpp"
#include "runtime/privileges.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <memory>

namespace bellhop::agent::exec {
namespace {

enum class Step : std::uint8_t { none, join, prepare, apply_identity, enter, execute };

/// What the child writes.
struct Progress {
  volatile bool has_begun = false;
  volatile Step failed_step = Step::none;
  volatile int failed_errno = 0;
};

/// For a child that has only a copy of the agent's other memory.
std::shared_ptr<Progress> make_shared_page() {
  void* page =
      ::mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw_errno("map a page for a new process");
  return {std::construct_at(static_cast<Progress*>(page)),
          [](Progress* progress) { ::munmap(progress, sizeof(Progress)); }};
}

/// What the child reads.
struct ChildContext {
  const SpawnSpec& spec;
  const Privileges& to_drop;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  const std::array<Fd, 3>& standard_descriptors;
  std::atomic<pid_t>& starting;
  Progress& progress;
  const Cgroup* cgroup_to_join = nullptr;
};

// From here to `become_command`, the code runs in the child: system calls only.

void reset_signals() {
  // glibc's `sigaction` refuses the signals that it keeps for itself, yet its `posix_spawn` leaves
  // them ignored. In the kernel's own structure, all zeros mean the default.
  const std::array<std::uint64_t, 8> usual{};
  for (int signal = 1; signal < NSIG; ++signal) {
    ::syscall(SYS_rt_sigaction, signal, usual.data(), nullptr, NSIG / 8);
  }
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

bool drop(const Privileges& privileges) {
  if (const Fd& proc = privileges.proc_for_oom_score) {
    // The score is the child's own, even where its memory is not yet.
    const Fd score(::openat(proc.get(), "self/oom_score_adj", O_WRONLY | O_CLOEXEC));
    // A sandbox may keep /proc read-only, and that must not stop every command.
    if (score && ::write(score.get(), "0", 1) < 0) return false;
  }
  return lower_descriptor_limit(privileges);
}

bool prepare(const ChildContext& context) {
  if (::setsid() < 0) return false;
  for (std::size_t fd = 0; fd < context.standard_descriptors.size(); ++fd) {
    if (::dup2(context.standard_descriptors[fd].get(), static_cast<int>(fd)) < 0) return false;
  }
  if (context.spec.terminal && ::ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0) return false;
  if (!drop(context.to_drop)) return false;
  // Ours are close-on-exec anyway. This is for any that the agent itself inherited.
  ::syscall(SYS_close_range, 3U, ~0U, 0U);
  reset_signals();
  return true;
}

/// By raw calls, since glibc's would have every thread of the agent follow suit. The saved uid
/// stays the agent's until `execve` drops it, so that the user cannot trace a child in the agent's
/// memory.
bool apply_identity(const Credentials& user) {
  return ::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0) == 0 &&
         ::syscall(SYS_setgroups, user.groups.size(), user.groups.data()) == 0 &&
         ::syscall(SYS_setresgid, user.gid, user.gid, user.gid) == 0 &&
         ::syscall(SYS_setresuid, user.uid, user.uid, -1) == 0;
}

bool enter(const SpawnSpec& spec) {
  return std::ranges::any_of(spec.directories,
                             [](const std::string& path) { return ::chdir(path.c_str()) == 0; });
}

/// A file that was just written counts as open for as long as any other child, started during that
/// write, has yet to close its copy of the descriptor.
void execute_when_closed(const std::string& program, const ChildContext& context) {
  constexpr timespec pause{0, 1'000'000};
  for (int tries_left = 250;; --tries_left) {
    ::execve(program.c_str(), context.arguments.data(), context.environment.data());
    if (errno != ETXTBSY || tries_left == 0) return;
    ::syscall(SYS_nanosleep, &pause, nullptr);
  }
}

/// Returns only if no candidate could be run, with the most telling reason in `errno`.
void execute(const ChildContext& context) {
  const bool searching = context.spec.programs.front() != context.spec.arguments.front();
  int reason = ENOENT;
  for (const std::string& program : context.spec.programs) {
    execute_when_closed(program, context);
    if (!searching || (errno != ENOENT && errno != ENOTDIR && errno != EACCES)) return;
    if (errno == EACCES) reason = EACCES;
  }
  errno = reason;
}

/// Returns only with the step that failed.
Step take_steps(const ChildContext& context) {
  const SpawnSpec& spec = context.spec;
  const Cgroup* cgroup = context.cgroup_to_join;
  if (cgroup != nullptr && !write_cgroup_file(cgroup->directory(), "cgroup.procs", "0"))
    return Step::join;
  if (!prepare(context)) return Step::prepare;
  if (spec.credentials && !apply_identity(*spec.credentials)) return Step::apply_identity;
  if (!enter(spec)) return Step::enter;
  execute(context);
  return Step::execute;
}

[[noreturn, gnu::noinline]] void become_command(ChildContext& context) {
  context.starting = ::getpid();
  context.progress.has_begun = true;
  context.progress.failed_step = take_steps(context);
  context.progress.failed_errno = errno;
  ::_exit(127);
}

/// Not `posix_spawn`, which cannot say which step failed, nor `fork`, which copies page tables and
/// can fail for want of memory in a small guest.
[[gnu::noinline]] pid_t start_child(ChildContext& context) {
  const pid_t pid = ::vfork();  // NOLINT(*-unsafe-functions,cert-msc*): see above.
  if (pid == 0) become_command(context);
  return pid;
}

/// Joining a cgroup afterwards waits out an RCU grace period, which is longer than all the rest of
/// a short command.
[[gnu::noinline]] long clone_child(ChildContext& context, const Cgroup* cgroup) {
  clone_args arguments{};
  arguments.flags = CLONE_VFORK | CLONE_PARENT_SETTID;
  arguments.parent_tid = reinterpret_cast<std::uintptr_t>(&context.starting);
  arguments.exit_signal = SIGCHLD;
  if (context.to_drop.may_share_memory) arguments.flags |= CLONE_VM;
  if (cgroup != nullptr) {
    arguments.flags |= CLONE_INTO_CGROUP;
    arguments.cgroup = static_cast<unsigned>(cgroup->directory().get());
  }
  const long pid = clone3(arguments);
  if (pid == 0) become_command(context);
  return pid;
}

pid_t start_child(ChildContext& context, const Cgroup* cgroup) {
  if (cgroup != nullptr || !context.to_drop.may_share_memory) {
    // Some kernels kill such a child at birth, if the agent's own cgroup has ever been killed.
    const long pid = clone_child(context, cgroup);
    if (pid > 0 && context.progress.has_begun) return static_cast<pid_t>(pid);
    // A sandbox may forbid that call, and strict accounting may refuse a copy of the memory. For
    // any other reason, the plain way says which step fails.
    context.cgroup_to_join = cgroup;
  }
  return start_child(context);
}

[[noreturn]] void throw_failure(const ChildContext& context) {
  const SpawnSpec& spec = context.spec;
  const int number = context.progress.failed_errno;
  const std::string program = spec.arguments.front().substr(0, PATH_MAX);
  switch (context.progress.failed_step) {
    case Step::join: throw Error::from_errno(number, "join a cgroup to run " + program);
    case Step::apply_identity:
      throw Error::from_errno(number, "become the user " + spec.user).with_field("user");
    case Step::enter:
      throw Error::from_errno(number, "enter " + spec.directories.back()).with_field("cwd");
    case Step::execute: throw diagnose_start(spec, number);
    default: throw Error::from_errno(number, "prepare to run " + program);
  }
}

}  // namespace

Child spawn(const SpawnSpec& spec, const Privileges& to_drop, const Cgroup* cgroup,
            std::atomic<pid_t>& starting) {
  StdioPipes pipes = make_stdio_pipes(spec);
  const auto progress =
      to_drop.may_share_memory ? std::make_shared<Progress>() : make_shared_page();
  ChildContext context{
      .spec = spec,
      .to_drop = to_drop,
      .arguments = pointers_to(spec.arguments),
      .environment = pointers_to(spec.environment),
      .standard_descriptors = pipes.theirs,
      .starting = starting,
      .progress = *progress,
  };

  const Time started = Clock::now();
  const pid_t pid =
      checked(start_child(context, cgroup), "start a process for", spec.arguments.front());
  starting = 0;
  if (progress->failed_step != Step::none) throw_failure(context);
  return {pid, started, std::move(pipes.ours)};
}

}  // namespace bellhop::agent::exec
