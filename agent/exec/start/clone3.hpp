#pragma once

#include <linux/sched.h>
#include <sys/syscall.h>

#include <cerrno>

namespace bellhop::agent::exec {

/// Makes the `clone3` system call. On failure it gives the negated `errno`.
///
/// glibc has no `clone3`, and `syscall` will not do: a child in the parent's memory would return
/// through a frame that the parent still needs. For that reason too it is inlined, into a function
/// whose child never returns.
[[gnu::always_inline]] inline long clone3(const clone_args& arguments) {
#ifdef __x86_64__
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
