#include "machine/power.hpp"

#include "machine/unmount.hpp"
#include "runtime/kernel_command_line.hpp"
#include "runtime/procfs.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <sys/reboot.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <thread>

namespace bellhop::agent::machine {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds time_to_sync = 60s;

/// The letter by which `reboot=` chooses how an x86 kernel resets the machine, or 0.
char reboot_method(const KernelCommandLine& command_line) {
  char method = 0;
  for (std::string_view word : command_line.words()) {
    if (cut(word, '=') != "reboot") continue;
    // The kernel reads the first letter of each item, as in `reboot=warm,kbd`.
    while (!word.empty()) {
      const std::string_view initial = cut(word, ',').substr(0, 1);
      if (!initial.empty() && contains("abekpt", initial)) method = initial[0];
    }
  }
  return method;
}

bool must_reboot_to_end() {
  const char method = reboot_method(KernelCommandLine());
  if (method == 'k') return true;
#ifdef __x86_64__
  // Only ACPI can power an x86 VM off, and Firecracker's cannot. This table's header names the VMM.
  const Fd sysfs = open_private_sysfs();
  if (contains(read_proc_file(sysfs, "firmware/acpi/tables/DSDT").substr(0, 16), "FIRECK")) {
    return true;
  }
  const auto has = [&](const char* name) { return ::faccessat(sysfs.get(), name, F_OK, 0) == 0; };
  return method == 't' && has("firmware") && !has("firmware/acpi/tables");
#else
  return false;
#endif
}

void sync_and_unmount() {
  ::sync();  // First, so that the data is safe even if an unmount hangs.
  unmount_all();
}

[[noreturn]] void cut_power(int /*signal*/ = 0) {
  ::reboot(ends_by_reboot() ? RB_AUTOBOOT : RB_POWER_OFF);
  for (;;) ::pause();  // Still better than a panic.
}

/// Each child that dies meanwhile can interrupt it. Unlike `write_all`, it never throws.
void write_to_console(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  while (::tcdrain(STDERR_FILENO) < 0 && errno == EINTR) {
  }
}

/// Goes on without `work` if that outlasts `max_wait`.
template <class Work>
void run_for_at_most(std::chrono::seconds max_wait, const Work& work) {
  try {
    std::packaged_task<void()> task(work);
    const std::future<void> done = task.get_future();
    std::thread(std::move(task)).detach();
    done.wait_for(max_wait);
  } catch (const std::exception&) {
    work();  // With no thread to be had, waiting is better than losing it.
  }
}

/// A process can still write until it is gone.
void reap_everything() {
  while (::wait(nullptr) > 0 || errno == EINTR) {
  }
}

/// After a crash: no alarm interrupts a sync, and the work may crash again on a damaged heap.
void run_in_child(void (*work)()) {
  const long child = ::syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);  // Unlike `fork`, it takes no lock.
  if (child < 0) ::sync();
  if (child != 0) return;
  work();
  ::_exit(0);
}

void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  if (::getpid() != 1) ::_exit(128 + signal);  // A child that has yet to execute its command.
  if (info->si_code <= 0 && info->si_pid != 1) return;  // Sent by another process, and so no crash.
  static_cast<void>(std::signal(SIGALRM, cut_power));
  ::alarm(time_to_sync.count());
  ::kill(-1, SIGKILL);
  run_in_child(::sync);
  write_to_console("bellhop-agent: crashed, so the VM ends\n");
  reap_everything();
  run_in_child([] {
    // It allocates, and so would wait for ever if the crash left the heap locked.
    static_cast<void>(std::signal(SIGALRM, SIG_DFL));
    ::alarm(5);
    unmount_all();
  });
  reap_everything();
  cut_power();
}

}  // namespace

bool ends_by_reboot() {
  static const bool answer = must_reboot_to_end();
  return answer;
}

void end_vm(std::string_view reason) {
  const std::string line = reason.empty() ? "" : fmt::format("bellhop-agent: {}\n", reason);
  ::kill(-1, SIGKILL);
  run_for_at_most(5s, reap_everything);
  run_for_at_most(5s, [line] { write_to_console(line); });
  run_for_at_most(time_to_sync, sync_and_unmount);
  cut_power();
}

void end_vm_on_crash() {
  ends_by_reboot();  // Now, since a crash may not allocate.

  static std::array<char, 64 << 10> spare_stack;  // For when the crash is a stack overflow.
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
  ::sigaltstack(&stack, nullptr);

  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP}) {
    ::sigaction(signal, &action, nullptr);
  }
}

}  // namespace bellhop::agent::machine
