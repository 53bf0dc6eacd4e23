// bellhop-monitor is the parent of one sandbox's VMM. It keeps the end of the console, notes why
// the VM ended, and removes the sandbox when it is told to, when its ttl ends, or when its creator
// goes. library/sandbox/vmm/monitor_protocol.hpp says how it is started and spoken to.

#include "library/sandbox/host/local_socket.hpp"
#include "library/sandbox/state/sandboxes.hpp"
#include "library/sandbox/vmm/firecracker_api.hpp"
#include "monitor/vm_processes.hpp"
#include "os/endpoint.hpp"
#include "os/posix.hpp"
#include "support/number.hpp"

#include <bellhop/codec.hpp>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/system_timer.hpp>
#include <boost/json/parse.hpp>

#include <sched.h>
#include <sys/syscall.h>

#include <iostream>

namespace bellhop::monitor {
namespace {

using namespace std::chrono_literals;
namespace layout = sandbox::layout;

class Monitor {
 public:
  Monitor(sandbox::LockedDirectory directory, const sandbox::MonitorSpec& spec)
      : directory_(std::move(directory)),
        is_firecracker_(spec.is_firecracker),
        vm_(loop_.get_executor(), spec, std::bind_front(&Monitor::on_vm_end, this)) {}

  void run() {
    const Endpoint endpoint(Address(fmt::format("unix:{}", layout::monitor_socket)));
    acceptor_ = Acceptor(loop_, {endpoint.data(), endpoint.size()}, false);
    stop_signals_.async_wait([this](boost::system::error_code, int) { on_stop_signal(); });
    spawn(vm_.start());
    spawn(follow_creator());
    spawn(accept_requests());
    loop_.run();
  }

 private:
  using Acceptor = asio::basic_socket_acceptor<asio::generic::stream_protocol>;

  void spawn(asio::awaitable<void> work) {
    asio::co_spawn(loop_, std::move(work), [](const std::exception_ptr& failure) {
      if (failure) std::rethrow_exception(failure);
    });
  }

  asio::awaitable<void> follow_creator() {
    while (const auto line = co_await sandbox::receive_line(creator_, Duration::zero())) {
      has_ttl_ = true;
      ttl_.expires_after(from_milliseconds(parse_number<std::uint64_t>(*line).value()));
      ttl_.async_wait([this](boost::system::error_code error) {
        if (!error) remove();
      });
    }
    is_detached_ = sandbox::is_there(layout::detached);
    if (!is_detached_) remove();
    exit_if_done();
  }

  asio::awaitable<void> accept_requests() {
    for (;;) spawn(serve(co_await acceptor_.async_accept(asio::use_awaitable)));
  }

  asio::awaitable<void> serve(Socket peer) {
    const auto request = co_await sandbox::receive_line(peer, 1min);
    if (request == sandbox::remove_request) remove();
    if (request != sandbox::fork_request) co_return;
    const auto answer = [&](std::string_view line) {
      send_all(peer.native_handle(), fmt::format("{}\n", line));
    };
    if (std::exchange(is_forking_, true)) {
      answer(sandbox::busy_answer);
      co_return;
    }
    answer(sandbox::ok_answer);
    co_await sandbox::receive_line(peer, sandbox::max_fork_time);
    if (is_firecracker_) co_await resume();
    is_forking_ = false;
    if (!has_vm_ended_) answer(sandbox::ok_answer);
  }

  /// Firecracker takes one request at a time, so this waits for any snapshot that is being written.
  asio::awaitable<void> resume() {
    for (bool has_resumed = false; !has_resumed && !has_vm_ended_;) {
      try {
        auto api = co_await sandbox::FirecrackerApi::connect(directory_.path());
        co_await api.resume();
        has_resumed = true;
      } catch (const Error& error) {
        if (error.errc() == Errc::io && !has_vm_ended_) {
          vm_.kill();  // A VM that stayed paused would be listed as running.
          on_vm_end("it could not be resumed after a fork: " + error.message());
        }
      }
      if (!has_resumed) co_await sandbox::sleep_for(1s);
    }
    for (const char* name : {layout::new_snapshot.state, layout::new_snapshot.memory}) {
      ::unlink((directory_.path() / layout::vm / name).c_str());
    }
  }

  void on_vm_end(const std::string& reason) {
    has_vm_ended_ = true;
    try {
      sandbox::write_private(directory_.path() / layout::stop_reason, reason);
    } catch (const Error&) {
      sandbox::create_private(directory_.path() / layout::stop_reason);  // It fits on a full disk.
    }
    ::shutdown(creator_.native_handle(), SHUT_WR);
    exit_if_done();
  }

  void on_stop_signal() {
    vm_.kill();
    if (!sandbox::is_there(layout::detached)) remove();
    if (!has_vm_ended_) on_vm_end("its monitor was told to stop, as when the host shuts down");
    loop_.stop();
  }

  /// A detached sandbox that has stopped needs no process, unless it is to be removed later.
  void exit_if_done() {
    if (has_vm_ended_ && is_detached_ && !has_ttl_) loop_.stop();
  }

  [[noreturn]] void remove() {
    vm_.kill();
    sandbox::remove_sandbox_files(directory_);
    std::_Exit(EXIT_SUCCESS);
  }

  sandbox::LockedDirectory directory_;
  bool is_firecracker_;
  asio::io_context loop_{1};
  Socket creator_ = adopt_socket(loop_.get_executor(), Fd(STDIN_FILENO));
  Acceptor acceptor_{loop_};
  asio::signal_set stop_signals_{loop_, SIGHUP, SIGINT, SIGTERM};
  asio::system_timer ttl_{loop_};  // Unlike the steady clock, it counts while the host sleeps.
  VmProcesses vm_;
  bool has_ttl_ = false;
  bool has_vm_ended_ = false;
  bool is_detached_ = false;
  bool is_forking_ = false;
};

void run(const sandbox::Path& directory, const sandbox::MonitorSpec& spec) {
  // Its creator's other descriptors would stay open for as long as the sandbox lives.
  checked(::syscall(SYS_close_range, sandbox::monitor_lock_descriptor + 1, ~0U, 0),
          "close descriptors");
  if (spec.is_jailed) checked(::unshare(CLONE_NEWPID), "make a PID namespace for the jail");
  if (checked(::fork(), "fork") != 0) std::_Exit(EXIT_SUCCESS);
  Monitor({directory, Fd(sandbox::monitor_lock_descriptor)}, spec).run();
}

}  // namespace
}  // namespace bellhop::monitor

int main(int argc, char** argv) {
  using namespace bellhop;
  if (argc != 3) {
    std::cerr << "bellhop-monitor is started by 'bellhop sandbox', and not by hand.\n";
    return 2;
  }
  try {
    monitor::run(argv[1], from_result<sandbox::MonitorSpec>(json::parse(argv[2])));
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    // Standard error is the console's file.
    ::lseek(STDERR_FILENO, 0, SEEK_END);
    std::cerr << "\nbellhop-monitor: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
