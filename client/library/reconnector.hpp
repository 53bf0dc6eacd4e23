#pragma once

#include "library/reconnect_policy.hpp"
#include "library/shared_deadline.hpp"

#include <type_traits>

namespace bellhop {

/// Carries the steps of one copy across resets. Several steps may run at once, on one thread.
class Reconnector {
 public:
  Reconnector(Client client, SharedDeadline deadline)
      : client_(std::move(client)), deadline_(deadline) {}

  /// Awaits `attempt()`, and after each reset connects and awaits it again. So it must be safe to
  /// repeat. An agent that has never been reached is not waited for.
  template <class Attempt>
  std::invoke_result_t<Attempt&> run(Attempt attempt) {
    ReconnectPolicy policy;
    for (std::optional<Error> loss;;) {
      const std::uint64_t progress_before = progress_;
      try {
        co_return co_await attempt();
      } catch (const Error& error) {
        if (error.errc() == Errc::unreachable && progress_ == 0 && !loss) throw;
        if (progress_ != progress_before) policy.note_progress();
        policy.check(error);
        loss = error;
      }
      co_await reconnect(policy, *loss);
    }
  }

  /// Any step has come further than before. Without that, a series of resets ends the copy.
  void note_progress() { ++progress_; }

 private:
  asio::awaitable<void> reconnect(ReconnectPolicy& policy, const Error& loss) const;

  Client client_;
  SharedDeadline deadline_;
  std::uint64_t progress_ = 0;
};

}  // namespace bellhop
