#include "exec/start/stdio_pipes.hpp"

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

void make_output(const SpawnSpec& spec, int number, Fd& ours, Fd& theirs) {
  if (spec.output == Output::shared) {
    theirs = duplicate(number);
  } else if (auto pty = spec.output == Output::echoed ? open_pty_like(number) : std::nullopt) {
    ours = std::move(pty->master);
    theirs = std::move(pty->slave);
  } else {
    make_pipe(ours, theirs);
  }
}

StdioPipes wire_terminal(const SpawnSpec& spec) {
  const auto owner = spec.credentials ? std::optional(spec.credentials->uid) : std::nullopt;
  Pty terminal = open_pty(*spec.terminal, owner);
  StdioPipes pipes;
  for (Fd& fd : pipes.theirs) fd = duplicate(terminal.slave.get());
  pipes.ours.input = duplicate(terminal.master.get());
  pipes.ours.output = duplicate(terminal.master.get());
  pipes.ours.terminal = std::move(terminal);
  return pipes;
}

StdioPipes wire_pipes(const SpawnSpec& spec) {
  StdioPipes pipes;
  auto& [input, output, errors] = pipes.theirs;
  make_pipe(input, pipes.ours.input);
  make_output(spec, STDOUT_FILENO, pipes.ours.output, output);
  if (spec.merge_stderr) {
    errors = duplicate(output.get());
  } else {
    make_output(spec, STDERR_FILENO, pipes.ours.errors, errors);
  }
  return pipes;
}

}  // namespace

StdioPipes make_stdio_pipes(const SpawnSpec& spec) {
  return spec.terminal ? wire_terminal(spec) : wire_pipes(spec);
}

}  // namespace bellhop::agent::exec
