#include "library/sandbox/host/blocking.hpp"
#include "library/sandbox/host/clean_up.hpp"
#include "library/sandbox/machine.hpp"
#include "library/sandbox/state/sandboxes.hpp"

#include <fmt/format.h>

namespace bellhop::sandbox {
namespace {

/// If the process that forks is killed, the original's writes wait this long at most.
constexpr std::chrono::minutes fork_freeze_timeout{2};

/// Firecracker restores a snapshot with exactly the devices that it was taken with, and the guest
/// wakes with the original's addresses.
void check_network(const SandboxInfo& original, const std::optional<detail::NetworkValues>& card) {
  const bool fits = original.tap ? card && !card->ip.empty() : !card;
  if (fits || original.from.vmm != Vmm::firecracker) return;
  const char* reason = original.tap
                           ? "has a network card, so its fork needs a --tap and an --ip of its own"
                           : "has no network card, so its fork cannot have --tap";
  throw Error(Errc::invalid_params, fmt::format("the sandbox {} {}", original.id, reason))
      .with_field("tap");
}

asio::awaitable<void> copy_by_snapshot(Path original, Machine& fork) {
  FirecrackerApi api = co_await FirecrackerApi::connect(original);
  co_await api.pause_and_snapshot();
  const BlockingWork copy = [&](const std::stop_token&) {
    const Path files = original / layout::vm;
    make_shareable(files / layout::new_snapshot.state);
    make_shareable(files / layout::new_snapshot.memory);
    fork.prepare_restore(files, layout::new_snapshot, PrivateKey::load(original / layout::key));
  };
  co_await run_blocking(copy);
}

/// QEMU cannot save a guest whose vsock device is another process, so only the disk is copied.
asio::awaitable<void> copy_while_frozen(Path original, Agent agent, Machine& fork) {
  const BlockingWork copy = [&](const std::stop_token&) {
    fork.prepare_boot(original / layout::vm);
  };
  const auto freeze_copy_and_thaw = [&]() -> asio::awaitable<void> {
    co_await agent.thaw();  // Or the last one would report the freeze of a fork that was killed.
    co_await agent.freeze(fork_freeze_timeout);
    co_await run_blocking(copy);
    const ThawReport report = co_await agent.thaw();
    if (report.ended_early) throw Error(Errc::timeout, "the disk was thawed before it was copied");
  };
  const CleanUp thaw = [&](std::exception_ptr&) -> asio::awaitable<void> { co_await agent.thaw(); };
  co_await with_clean_up(freeze_copy_and_thaw(), thaw);
}

asio::awaitable<void> copy_and_start(Path original, Vmm vmm, Agent agent, Machine& fork) {
  // First, so that the original is not disturbed for a fork that cannot start.
  if (vmm == Vmm::firecracker) co_await fork.start_firecracker();
  ForkLease lease = co_await ForkLease::take(original);
  auto copying = vmm == Vmm::firecracker ? copy_by_snapshot(original, fork)
                                         : copy_while_frozen(original, agent, fork);
  co_await std::move(copying);
  co_await lease.release();
  co_await fork.start();
}

asio::awaitable<Sandbox> fork_sandbox(Path home, std::string id, Agent agent,
                                      SandboxOptions options) {
  if (id.empty()) throw Error(Errc::closed, "this sandbox handle is empty");
  std::optional<Machine> fork;
  SandboxInfo original;
  const BlockingWork prepare = [&](const std::stop_token&) {
    original = find_running_sandbox(home, id);
    check_network(original, options.values().network);
    fork.emplace(home, MachinePlan{original.from, options.values().network});
  };
  co_await run_blocking(prepare);

  try {
    co_await fork->supervise(
        copy_and_start(sandbox_directory(home, id), original.from.vmm, agent, *fork));
  } catch (const Error&) {
    find_running_sandbox(home, id);  // If the original has stopped, this says why.
    throw;
  }
  co_return fork->publish(options.values().ttl);
}

}  // namespace
}  // namespace bellhop::sandbox

namespace bellhop {

asio::awaitable<Sandbox> Sandbox::fork(const SandboxOptions& options) const {
  return sandbox::fork_sandbox(home_, id(), agent_, options);
}

}  // namespace bellhop
