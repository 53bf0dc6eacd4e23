#include "library/sandbox/host/blocking.hpp"
#include "library/sandbox/host/clean_up.hpp"
#include "library/sandbox/machine.hpp"
#include "library/sandbox/state/sandboxes.hpp"
#include "library/sandbox/vmm/firecracker_api.hpp"

#include <fmt/format.h>

namespace bellhop::sandbox {
namespace {

/// If the process that forks is killed, the original's writes wait this long at most.
constexpr std::chrono::minutes fork_freeze_timeout{2};

/// Firecracker restores a snapshot with exactly the devices that it was taken with.
void check_same_devices(const SandboxInfo& original, bool fork_has_card) {
  if (original.from.vmm != Vmm::firecracker || original.tap.has_value() == fork_has_card) return;
  const char* reason = fork_has_card ? "has no network card, so its fork cannot have --tap"
                                     : "has a network card, so its fork needs a --tap of its own";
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
  const auto freeze_and_copy = [&]() -> asio::awaitable<void> {
    co_await agent.freeze(fork_freeze_timeout);
    co_await run_blocking(copy);
  };
  const CleanUp thaw = [&](std::exception_ptr&) -> asio::awaitable<void> { co_await agent.thaw(); };
  co_await with_clean_up(freeze_and_copy(), thaw);
  const ThawReport report = co_await agent.thaw();
  if (report.ended_early) throw Error(Errc::timeout, "the disk was thawed before it was copied");
}

asio::awaitable<Sandbox> fork_sandbox(Path home, std::string id, Agent agent,
                                      SandboxOptions options) {
  if (id.empty()) throw Error(Errc::closed, "this sandbox handle is empty");
  std::optional<Machine> fork;
  SandboxInfo original;
  const BlockingWork prepare = [&](const std::stop_token&) {
    original = find_running_sandbox(home, id);
    check_same_devices(original, options.values().network.has_value());
    fork.emplace(home, MachinePlan{original.from, options.values().network});
  };
  co_await run_blocking(prepare);

  const Path directory = sandbox_directory(home, id);
  ForkLease lease = co_await ForkLease::take(directory);
  auto copying = original.from.vmm == Vmm::firecracker ? copy_by_snapshot(directory, *fork)
                                                       : copy_while_frozen(directory, agent, *fork);
  co_await std::move(copying);
  co_await lease.release();

  co_await fork->supervise(fork->start());
  co_return fork->publish(options.values().ttl);
}

}  // namespace
}  // namespace bellhop::sandbox

namespace bellhop {

asio::awaitable<Sandbox> Sandbox::fork(const SandboxOptions& options) const {
  return sandbox::fork_sandbox(home_, id(), agent_, options);
}

}  // namespace bellhop
