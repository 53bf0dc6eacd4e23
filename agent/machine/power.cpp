#include "machine/power.hpp"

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

bool has_keyboard_reboot(std::string_view command_line) {
  bool by_keyboard = false;
  for (const std::string_view word : words_of(command_line)) {
    if (word == "--") break;
    if (!word.starts_with("reboot=")) continue;
    // The kernel reads the first letter of each item, as in `reboot=warm,kbd`.
    by_keyboard = word.starts_with("reboot=k") || word.find(",k") != std::string_view::npos;
  }
  return by_keyboard;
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

/// Goes on without `work` if that outlasts `patience`.
template <class Work>
void run_for_at_most(std::chrono::seconds patience, const Work& work) {
  try {
    std::packaged_task<void()> task(work);
    const std::future<void> done = task.get_future();
    std::thread(std::move(task)).detach();
    done.wait_for(patience);
  } catch (const std::exception&) {
    work();  // With no thread to be had, waiting is better than losing it.
  }
}

/// A process can still write until it is gone.
void reap_everything() {
  while (::wait(nullptr) > 0 || errno == EINTR) {
  }
}

void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  if (::getpid() != 1) ::_exit(128 + signal);  // A child that has yet to execute its command.
  if (info->si_code <= 0 && info->si_pid != 1) return;  // Sent by another process, and so no crash.
  static_cast<void>(std::signal(SIGALRM, cut_power));
  ::alarm(time_to_sync.count());
  ::kill(-1, SIGKILL);
  // No alarm interrupts a sync, so a child does it. Unlike `fork`, this takes no lock.
  const long child = ::syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (child <= 0) ::sync();
  if (child == 0) ::_exit(0);
  write_to_console("bellhop-agent: crashed, so the VM ends\n");
  reap_everything();
  cut_power();
}

}  // namespace

bool ends_by_reboot() {
  static const bool answer = has_keyboard_reboot(read_proc_file(open_private_proc(), "cmdline"));
  return answer;
}

void end_vm(std::string_view reason) {
  const std::string line = reason.empty() ? "" : fmt::format("bellhop-agent: {}\n", reason);
  ::kill(-1, SIGKILL);
  run_for_at_most(5s, reap_everything);
  run_for_at_most(5s, [line] { write_to_console(line); });
  run_for_at_most(time_to_sync, ::sync);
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
