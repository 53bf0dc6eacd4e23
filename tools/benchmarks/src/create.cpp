// Usage: create TEMPLATE ROUNDS
//
// For each round, prints the seconds of a bare restore to its first ping, and of Sandbox::create.
#include "library/sandbox/host/programs.hpp"
#include "library/sandbox/state/sandboxes.hpp"
#include "library/sandbox/state/templates.hpp"
#include "library/sandbox/vmm/firecracker.hpp"
#include "library/sandbox/vmm/firecracker_api.hpp"
#include "os/posix.hpp"
#include "support/retry.hpp"

#include <bellhop/sandbox.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>

#include <csignal>
#include <iostream>

namespace {

using namespace bellhop;
using namespace bellhop::sandbox;

double seconds_since(Time start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Firecracker on a template's snapshot, under the jailer if sandboxes are, and with no monitor.
class BareVmm {
 public:
  BareVmm(const Path& home, const Path& build)
      : directory_(LockedDirectory::create(home / layout::sandboxes)) {
    firecracker_.make_vm_directory(directory());
    hard_link(build / layout::image, vm() / layout::image);
    hard_link(build / layout::plain_snapshot.state, vm() / layout::loaded_snapshot.state);
    hard_link(build / layout::plain_snapshot.memory, vm() / layout::loaded_snapshot.memory);
    copy_sparse(build / layout::plain_snapshot.disk, vm() / layout::disk);
    const uid_t user = firecracker_.jail_user(directory()).value_or(::geteuid());
    checked(::chown((vm() / layout::disk).c_str(), user, ::getegid()), "hand over the disk");
  }
  BareVmm(const BareVmm&) = delete;
  BareVmm& operator=(const BareVmm&) = delete;
  ~BareVmm() {
    if (pid_ != 0 && ::kill(pid_, SIGKILL) == 0) wait_for_exit(pid_);
    directory_.remove();
  }

  void start() {
    Words words;
    for (const Bytes& word : firecracker_.command(directory()).vmm) words.push_back(word.str());
    pid_ = start_program(words, vm(), {directory_.descriptor(), STDERR_FILENO, STDERR_FILENO});
  }

  const Path& directory() const { return directory_.path(); }

 private:
  Path vm() const { return directory() / layout::vm; }

  Firecracker firecracker_;
  LockedDirectory directory_;
  pid_t pid_ = 0;
};

/// The clock starts with the files in place, and the ping needs no key.
asio::awaitable<double> time_bare_restore(Path home, std::string name) {
  BareVmm vmm(home, open_template(home, name).build.path());
  const Time start = Clock::now();
  vmm.start();
  FirecrackerApi api = co_await FirecrackerApi::connect(vmm.directory());
  co_await api.restore(std::nullopt);
  const Agent agent(co_await asio::this_coro::executor, agent_address(vmm.directory()));
  const auto ping = [&] { return agent.ping(); };
  const ShouldRetry for_a_minute = [&](const Error&) { return seconds_since(start) < 60; };
  co_await retry(ping, for_a_minute, Backoff(Duration(1), Duration(1)));
  co_return seconds_since(start);
}

asio::awaitable<double> time_create(std::string name) {
  const Time start = Clock::now();
  const Sandbox made = co_await Sandbox::create(name);
  const double seconds = seconds_since(start);
  co_await made.remove();
  co_return seconds;
}

asio::awaitable<void> compare(std::string name, int rounds) {
  const Path home = SandboxHome().path();
  for (int round = -1; round < rounds; ++round) {  // The first only warms the caches.
    const double bare = co_await time_bare_restore(home, name);
    const double ours = co_await time_create(name);
    if (round >= 0) std::cout << bare << ' ' << ours << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  asio::thread_pool loop(1);
  asio::co_spawn(loop, compare(argv[1], std::stoi(argv[2])), asio::use_future).get();
} catch (const std::exception& error) {
  std::cerr << "create: " << error.what() << '\n';
  return 1;
}
