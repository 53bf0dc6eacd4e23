#include "exec/start/wiring.hpp"

#include "os/posix.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace bellhop::agent::exec {
namespace {

Fd duplicate(int fd) { return Fd(checked(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "copy a descriptor")); }

void make_pipe(Fd& read_end, Fd& write_end) {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "create a pipe");
  read_end = Fd(ends[0]);
  write_end = Fd(ends[1]);
  ::fchmod(ends[0], 0666);  // Or a command that changes its user could not open /dev/stdout.
}

void make_output(const Plan& plan, int number, Fd& ours, Fd& theirs) {
  if (plan.output == Output::shared) {
    theirs = duplicate(number);
  } else if (auto pty = plan.output == Output::echoed ? open_pty_like(number) : std::nullopt) {
    ours = std::move(pty->master);
    theirs = std::move(pty->slave);
  } else {
    make_pipe(ours, theirs);
  }
}

Wiring wire_terminal(const Plan& plan) {
  const auto owner = plan.credentials ? std::optional(plan.credentials->uid) : std::nullopt;
  Pty terminal = open_pty(*plan.terminal, owner);
  Wiring wiring;
  for (Fd& fd : wiring.theirs) fd = duplicate(terminal.slave.get());
  wiring.ours.input = duplicate(terminal.master.get());
  wiring.ours.output = duplicate(terminal.master.get());
  wiring.ours.terminal = std::move(terminal);
  return wiring;
}

Wiring wire_pipes(const Plan& plan) {
  Wiring wiring;
  auto& [input, output, errors] = wiring.theirs;
  make_pipe(input, wiring.ours.input);
  make_output(plan, STDOUT_FILENO, wiring.ours.output, output);
  if (plan.merge_stderr) {
    errors = duplicate(output.get());
  } else {
    make_output(plan, STDERR_FILENO, wiring.ours.errors, errors);
  }
  return wiring;
}

}  // namespace

Wiring make_wiring(const Plan& plan) {
  return plan.terminal ? wire_terminal(plan) : wire_pipes(plan);
}

}  // namespace bellhop::agent::exec
