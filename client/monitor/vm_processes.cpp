#include "monitor/vm_processes.hpp"

#include "library/sandbox/host/programs.hpp"
#include "library/sandbox/state/layout.hpp"
#include "os/posix.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

namespace bellhop::monitor {
namespace {

/// Gives the end to write, which blocks, and hands the other to `reader`.
Fd make_pipe(asio::posix::stream_descriptor& reader) {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  reader.assign(ends[0]);
  reader.non_blocking(true);
  return Fd(ends[1]);
}

/// The status of a child that has ended, whose pid it then clears.
std::optional<int> try_reap(pid_t& child) {
  int status = 0;
  if (child == 0 || ::waitpid(child, &status, WNOHANG) <= 0) return std::nullopt;
  child = 0;
  return status;
}

}  // namespace

VmProcesses::VmProcesses(const asio::any_io_executor& executor, sandbox::MonitorSpec spec,
                         std::function<void(const std::string&)> on_end)
    : spec_(std::move(spec)),
      on_end_(std::move(on_end)),
      exits_(executor, SIGCHLD),
      console_(executor),
      console_input_(make_pipe(console_)) {}

asio::awaitable<void> VmProcesses::start() {
  watch_children();
  watch_console();
  if (!spec_.device.empty()) {
    asio::posix::stream_descriptor ready(console_.get_executor());
    device_ = spawn(spec_.device, make_pipe(ready).get());
    std::string said;
    // Closed before its line is whole, the pipe would kill it.
    co_await asio::async_read_until(ready, asio::dynamic_buffer(said, 64), '\n',
                                    asio::as_tuple(asio::use_awaitable));
    if (said.empty()) co_return;  // It has failed, which its exit will tell.
  }
  if (!has_ended_) vmm_ = spawn(spec_.vmm, console_input_.get());
}

pid_t VmProcesses::spawn(const std::vector<Bytes>& words, int output) const {
  const pid_t monitor = ::getpid();
  const pid_t child = checked(::fork(), "start", words.at(0));
  if (child != 0) return child;

  // The lock is its standard input, which is one of the three descriptors that the jailer leaves
  // open. So the sandbox stays in use for as long as any of its processes lives.
  ::dup2(sandbox::monitor_lock_descriptor, STDIN_FILENO);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(console_input_.get(), STDERR_FILENO);
  ::syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);

  std::vector<const char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const Bytes& word : words) arguments.push_back(word.str().c_str());
  arguments.push_back(nullptr);
  if (::getppid() == monitor && ::chdir(sandbox::layout::vm) == 0) {
    // NOLINTNEXTLINE(*-const-cast): it changes none of them.
    ::execv(arguments[0], const_cast<char* const*>(arguments.data()));
  }
  ::perror(arguments[0]);
  ::_exit(127);
}

void VmProcesses::kill() {
  has_ended_ = true;
  for (pid_t* child : {&vmm_, &device_}) {
    if (*child == 0) continue;
    ::kill(*child, SIGKILL);
    sandbox::wait_for_exit(std::exchange(*child, 0));
  }
  drain_console();
}

void VmProcesses::watch_children() {
  exits_.async_wait([this](boost::system::error_code error, int /*signal*/) {
    if (error || has_ended_) return;
    if (const std::optional<std::string> reason = reap()) {
      end(*reason);
    } else {
      watch_children();
    }
  });
}

void VmProcesses::end(std::string_view reason) {
  kill();
  const std::optional<std::string> panic = log_.find_panic();
  const bool has_panicked = panic && reason == sandbox::guest_shut_down;
  on_end_(has_panicked ? fmt::format("the guest panicked ({})", *panic) : std::string(reason));
}

/// Gives the reason, if the VM has ended.
std::optional<std::string> VmProcesses::reap() {
  if (const auto status = try_reap(vmm_)) {
    if (*status == 0) return std::string(sandbox::guest_shut_down);
    return "the VMM " + sandbox::describe_exit(*status);
  }
  // The device ends in order when the VMM is about to, whose status says more.
  const auto status = try_reap(device_);
  if (!status || (*status == 0 && vmm_ != 0)) return std::nullopt;
  return "the vsock device " + sandbox::describe_exit(*status);
}

void VmProcesses::watch_console() {
  console_.async_wait(asio::posix::stream_descriptor::wait_read,
                      [this](boost::system::error_code error) {
                        if (error) return;
                        drain_console();
                        if (!has_ended_ && log_.has_halted()) end("the guest halted");
                        watch_console();
                      });
}

/// One read takes all that a pipe of the usual size holds.
void VmProcesses::drain_console() {
  std::string bytes(64 << 10, '\0');
  const ssize_t count = ::read(console_.native_handle(), bytes.data(), bytes.size());
  if (count > 0) log_.append({bytes.data(), static_cast<std::size_t>(count)});
}

}  // namespace bellhop::monitor
