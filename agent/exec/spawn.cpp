#include "exec/spawn.hpp"

#include "support/posix.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

namespace bellhop::agent::exec {
namespace {

enum class Step : std::uint8_t { none, prepare, enter, execute };

/// What the child reads, and where it leaves its failure: it shares the agent's memory.
struct Handover {
  const Plan& plan;
  const Privileges& to_drop;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  std::array<int, 3> standard_descriptors;

  volatile Step failed_step = Step::none;
  volatile int failed_errno = 0;
};

struct Pipe {
  Fd read_end;
  Fd write_end;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "create a pipe");
  ::fchmod(ends[0], 0666);  // Or a command that changes its user could not open /dev/stdout.
  return {Fd(ends[0]), Fd(ends[1])};
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  // NOLINTNEXTLINE(*-const-cast): `execve` only reads them.
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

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
    // The score is the child's own, although its memory is not yet.
    const Fd score(::openat(proc.get(), "self/oom_score_adj", O_WRONLY | O_CLOEXEC));
    // A sandbox may keep /proc read-only, and that must not stop every command.
    if (score && ::write(score.get(), "0", 1) < 0) return false;
  }
  rlimit descriptors{};
  if (::getrlimit(RLIMIT_NOFILE, &descriptors) < 0) return false;
  descriptors.rlim_cur = std::min(descriptors.rlim_cur, privileges.usual_descriptors);
  return ::setrlimit(RLIMIT_NOFILE, &descriptors) == 0;
}

bool prepare(const Handover& handover) {
  if (::setsid() < 0) return false;
  for (std::size_t fd = 0; fd < handover.standard_descriptors.size(); ++fd) {
    if (::dup2(handover.standard_descriptors[fd], static_cast<int>(fd)) < 0) return false;
  }
  if (!drop(handover.to_drop)) return false;
  // Ours are close-on-exec anyway. This is for any that the agent itself inherited.
  ::syscall(SYS_close_range, 3U, ~0U, 0U);
  reset_signals();
  return true;
}

bool enter(const Plan& plan) {
  return std::ranges::any_of(plan.directories,
                             [](const std::string& path) { return ::chdir(path.c_str()) == 0; });
}

/// A file that was just written counts as open for as long as any other child, started during that
/// write, has yet to close its copy of the descriptor.
void execute_when_closed(const std::string& program, const Handover& handover) {
  constexpr timespec pause{0, 1'000'000};
  for (int tries_left = 250;; --tries_left) {
    ::execve(program.c_str(), handover.arguments.data(), handover.environment.data());
    if (errno != ETXTBSY || tries_left == 0) return;
    ::syscall(SYS_nanosleep, &pause, nullptr);
  }
}

/// Returns only if no candidate could be run, with the most telling reason in `errno`.
void execute(const Handover& handover) {
  const bool searching = handover.plan.programs.front() != handover.plan.arguments.front();
  int reason = ENOENT;
  for (const std::string& program : handover.plan.programs) {
    execute_when_closed(program, handover);
    if (!searching || (errno != ENOENT && errno != ENOTDIR && errno != EACCES)) return;
    if (errno == EACCES) reason = EACCES;
  }
  errno = reason;
}

[[noreturn, gnu::noinline]] void become_command(Handover& handover) {
  if (!prepare(handover)) {
    handover.failed_step = Step::prepare;
  } else if (!enter(handover.plan)) {
    handover.failed_step = Step::enter;
  } else {
    execute(handover);
    handover.failed_step = Step::execute;
  }
  handover.failed_errno = errno;
  ::_exit(127);
}

/// Not `posix_spawn`, which cannot say which step failed, nor `fork`, which copies page tables and
/// can fail for want of memory in a small guest.
[[gnu::noinline]] pid_t start_child(Handover& handover) {
  const pid_t pid = ::vfork();  // NOLINT(*-unsafe-functions,cert-msc*): see above.
  if (pid == 0) become_command(handover);
  return pid;
}

[[noreturn]] void throw_failure(const Handover& handover) {
  const Plan& plan = handover.plan;
  const int number = handover.failed_errno;
  const std::string program = plan.arguments.front().substr(0, PATH_MAX);
  if (handover.failed_step == Step::enter) {
    throw Error::from_errno(number, "enter " + plan.directories.back()).with_field("cwd");
  }
  if (handover.failed_step == Step::execute) {
    throw Error::from_errno(number, "run " + program).with_field("cmd");
  }
  throw Error::from_errno(number, "prepare to run " + program);
}

}  // namespace

Child spawn(const Plan& plan, const Privileges& to_drop) {
  Pipe input = make_pipe();
  Pipe output = plan.shares_output ? Pipe() : make_pipe();
  Pipe errors = plan.shares_output || plan.merge_stderr ? Pipe() : make_pipe();
  Handover handover{
      .plan = plan,
      .to_drop = to_drop,
      .arguments = pointers_to(plan.arguments),
      .environment = pointers_to(plan.environment),
      .standard_descriptors = {input.read_end.get(), output.write_end.get(),
                               (plan.merge_stderr ? output : errors).write_end.get()},
  };
  if (plan.shares_output) {
    handover.standard_descriptors = {input.read_end.get(), STDOUT_FILENO, STDERR_FILENO};
  }

  const Time started = Clock::now();
  const pid_t pid = checked(start_child(handover), "start a process for", plan.arguments.front());
  if (handover.failed_step != Step::none) throw_failure(handover);
  return {pid, started, std::move(input.write_end), std::move(output.read_end),
          std::move(errors.read_end)};
}

}  // namespace bellhop::agent::exec
