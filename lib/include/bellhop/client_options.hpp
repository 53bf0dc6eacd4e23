#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

// These are classes with constructors because g++ 12 miscompiles an aggregate beside `co_await`.
namespace bellhop {

class CallOptions {
 public:
  using Duration = std::chrono::milliseconds;
  using Progress = std::function<void(const json::object& params)>;

  struct Values {
    std::optional<Duration> deadline;
    std::optional<std::string> body;
    Progress progress;
    std::size_t window = 1 << 20;
  };

  CallOptions() noexcept;

  /// Counts from the start of the call, a wait for the connection included; zero is none.
  /// Otherwise a unary call has `ConnectOptions::call_deadline`, and a stream has none.
  CallOptions& deadline(Duration deadline) &;
  CallOptions deadline(Duration deadline) && { return std::move(this->deadline(deadline)); }

  /// Raw bytes that travel beside the params: at most 4 MiB.
  CallOptions& body(std::string body) &;
  CallOptions body(std::string body) && { return std::move(this->body(std::move(body))); }

  /// Called on the caller's executor for each `progress` event. Events may be dropped.
  CallOptions& progress(Progress progress) &;
  CallOptions progress(Progress progress) && {
    return std::move(this->progress(std::move(progress)));
  }

  /// How many bytes of a stream may wait unread.
  CallOptions& window(std::size_t bytes) &;
  CallOptions window(std::size_t bytes) && { return std::move(window(bytes)); }

  const Values& values() const& { return values_; }
  Values&& values() && { return std::move(values_); }

 private:
  Values values_;
};

class ConnectOptions {
 public:
  using Duration = std::chrono::milliseconds;

  struct Values {
    Duration timeout = std::chrono::seconds(30);
    Duration call_deadline = std::chrono::seconds(30);
    Duration keepalive = std::chrono::seconds(30);
    std::size_t max_calls = 16'384;
    std::size_t max_unsent_bytes = 64 << 20;
  };

  ConnectOptions() noexcept;

  /// How long anything waits for a connection; zero is for ever.
  ConnectOptions& timeout(Duration timeout) &;
  ConnectOptions timeout(Duration timeout) && { return this->timeout(timeout); }

  /// The deadline of a unary call that names none; zero is none.
  ConnectOptions& call_deadline(Duration deadline) &;
  ConnectOptions call_deadline(Duration deadline) && { return call_deadline(deadline); }

  /// How long either side may be silent before the other gives the connection up. A quiet
  /// connection is pinged after a third of it. Throws `invalid_params` unless it is positive.
  ConnectOptions& keepalive(Duration keepalive) &;
  ConnectOptions keepalive(Duration keepalive) && { return this->keepalive(keepalive); }

  /// With this many calls in flight or waiting to be sent, a new one fails with `busy`.
  ConnectOptions& max_calls(std::size_t count) &;
  ConnectOptions max_calls(std::size_t count) && { return max_calls(count); }

  /// With this many bytes of requests waiting to be sent, a new one fails with `busy`.
  ConnectOptions& max_unsent_bytes(std::size_t bytes) &;
  ConnectOptions max_unsent_bytes(std::size_t bytes) && { return max_unsent_bytes(bytes); }

  const Values& values() const { return values_; }

 private:
  Values values_;
};

}  // namespace bellhop
