#include "exec/wiring.hpp"

#include "exec/terminal.hpp"
#include "support/posix.hpp"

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

Wiring wire_terminal(const Plan& plan) {
  const auto owner = plan.credentials ? std::optional(plan.credentials->uid) : std::nullopt;
  Terminal terminal = open_terminal(*plan.terminal, owner);
  Wiring wiring;
  for (Fd& fd : wiring.theirs) fd = duplicate(terminal.slave.get());
  wiring.ours.input = duplicate(terminal.master.get());
  wiring.ours.output = duplicate(terminal.master.get());
  wiring.ours.terminal = std::move(terminal.master);
  wiring.ours.terminal_slave = std::move(terminal.slave);
  return wiring;
}

Wiring wire_pipes(const Plan& plan) {
  Wiring wiring;
  auto& [input, output, errors] = wiring.theirs;
  make_pipe(input, wiring.ours.input);
  if (plan.shares_output) {
    output = duplicate(STDOUT_FILENO);
    errors = duplicate(STDERR_FILENO);
    return wiring;
  }
  make_pipe(wiring.ours.output, output);
  if (plan.merge_stderr) {
    errors = duplicate(output.get());
  } else {
    make_pipe(wiring.ours.errors, errors);
  }
  return wiring;
}

}  // namespace

Wiring make_wiring(const Plan& plan) {
  return plan.terminal ? wire_terminal(plan) : wire_pipes(plan);
}

}  // namespace bellhop::agent::exec
