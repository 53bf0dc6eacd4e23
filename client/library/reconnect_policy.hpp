#pragma once

#include "support/retry.hpp"

#include <bellhop/client.hpp>

#include <optional>

namespace bellhop {

/// Decides whether an operation starts again after a reset, or after an update of the
/// agent. A guest that drops each connection as soon as it is made must not keep the host dialling
/// for ever, nor at full speed.
class ReconnectPolicy {
 public:
  /// Await it before each attempt.
  asio::awaitable<void> connect(const Client& client, CallOptions options = CallOptions());

  /// Throws unless the operation is to start again after `error`.
  void check(const Error& error, Time now = Clock::now());

  /// The operation has come further, so earlier losses no longer count against it.
  void note_progress() { losses_in_a_row_ = 0; }

 private:
  /// The first sign that the agent is stopping, which may be for an update or for good.
  struct Stop {
    Error error;
    Time limit;
  };

  Backoff backoff_{Duration(25), Duration(25)};
  Time attempt_start_ = Clock::now();
  Time last_loss_;
  int losses_in_a_row_ = 0;
  std::optional<Stop> stop_;
};

}  // namespace bellhop
