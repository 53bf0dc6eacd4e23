#pragma once

#include <linux/sched.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>

namespace bellhop::agent::exec {

/// `vfork`, with the child born in a cgroup. Joining one afterwards waits out an RCU grace period,
/// which is longer than all the rest of a short command. Gives the error negated.
///
/// glibc has no `clone3`, and `syscall` will not do: the child would return through a frame that
/// the parent still needs. For that reason too it is inlined, into a function whose child never
/// returns.
[[gnu::always_inline]] inline long vfork_into(int cgroup) {
  clone_args arguments{};
  arguments.flags = CLONE_VM | CLONE_VFORK | CLONE_INTO_CGROUP;
  arguments.exit_signal = SIGCHLD;
  arguments.cgroup = static_cast<unsigned>(cgroup);
#if defined(__x86_64__)
  long result = SYS_clone3;  // NOLINT(*-const-correctness)
  asm volatile("syscall"
               : "+a"(result)
               : "D"(&arguments), "S"(sizeof arguments)
               : "rcx", "r11", "memory");
  return result;
#elif defined(__aarch64__)
  register long result asm("x0") = reinterpret_cast<long>(&arguments);
  register long size asm("x1") = sizeof arguments;
  register long call asm("x8") = SYS_clone3;
  asm volatile("svc 0" : "+r"(result) : "r"(size), "r"(call) : "memory");
  return result;
#else
  return -ENOSYS;
#endif
}

}  // namespace bellhop::agent::exec
