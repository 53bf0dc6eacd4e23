#include "harness/program.hpp"

#include "os/posix.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

namespace bellhop::test {
namespace {

Words agent_command(Words words, const std::string& socket, const Words& flags) {
  words.insert(words.end(), {"--listen", socket});
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

}  // namespace

Watch::Watch(pid_t pid)
    : pidfd_(static_cast<int>(checked(::syscall(SYS_pidfd_open, pid, 0), "watch a process"))) {}

bool Watch::has_ended(std::chrono::milliseconds patience) const {
  pollfd process{pidfd_.get(), POLLIN, 0};
  return ::poll(&process, 1, static_cast<int>(patience.count())) == 1;
}

Program::Program(const Words& words, std::string_view input) {
  streams_.write("0", input);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int fd : {0, 1, 2}) {
    ::posix_spawn_file_actions_addopen(&actions, fd, (streams_ / std::to_string(fd)).c_str(),
                                       fd == 0 ? O_RDONLY : O_WRONLY | O_CREAT, 0600);
  }
  const std::vector<char*> arguments = pointers_to(words);

  // Whatever started the tests may have had them ignore some.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t all;
  ::sigfillset(&all);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  const int error =
      ::posix_spawnp(&pid_, arguments[0], &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Error::from_errno(error, "run " + words.front());
}

Program::~Program() {
  signal(SIGKILL);
  if (running()) ::waitpid(pid_, nullptr, 0);
}

void Program::signal(int number) const {
  if (running()) ::kill(pid_, number);
}

Program::Result Program::wait(std::chrono::milliseconds patience) {
  if (!Watch(pid_).has_ended(patience)) signal(SIGKILL);
  int status = 0;
  ::waitpid(std::exchange(pid_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams_.read("1"),
          streams_.read("2")};
}

std::string output_of(const Words& words) {
  const Program::Result result = Program(words).wait();
  CHECK_MESSAGE(result.status == 0, result.err);
  return result.out;
}

doctest::skip needs(const std::string& program) {
  return doctest::skip(Program({"sh", "-c", "command -v " + program}).wait().status != 0);
}

RunningAgent::RunningAgent(const Words& flags, const Words& command, const ConnectOptions& options)
    : program(agent_command(command, socket, flags)), agent(loop.executor(), socket, options) {
  loop.wait(agent.connect());
}

RunningAgent::~RunningAgent() {
  if (!program.running()) return;
  agent.close();
  loop.settle();
  program.signal(SIGTERM);
  const Program::Result result = program.wait();
  CHECK_MESSAGE(result.status == 0, result.err);
}

}  // namespace bellhop::test
