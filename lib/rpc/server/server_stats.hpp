#pragma once

#include <bellhop/server_info.hpp>

#include <functional>

namespace bellhop::rpc {

/// Counts a server's connections and calls.
class ServerStats {
 public:
  const ServerCounters& counters() const { return counters_; }
  /// Connections whose peer has yet to prove a key.
  std::uint64_t unauthenticated() const { return unauthenticated_; }
  /// Handlers that have not returned. That of a cancelled call returns only after its answer.
  std::uint64_t handlers() const { return handlers_; }

  /// `observer` is called whenever a connection, a call or a handler ends. It may be empty.
  void observe(std::function<void()> observer) { observer_ = std::move(observer); }

  void on_connect(bool is_authenticated) {
    ++counters_.connections;
    if (!is_authenticated) ++unauthenticated_;
  }
  void on_authenticate() { --unauthenticated_; }
  void on_disconnect(bool is_authenticated) {
    if (!is_authenticated) --unauthenticated_;
    decrease(counters_.connections);
  }

  void on_refusal() {
    ++counters_.calls_total;
    ++counters_.errors_total;
  }
  void on_call_start() {
    ++counters_.calls_total;
    ++counters_.calls_in_flight;
    ++handlers_;
  }
  void on_answer(bool ok) {
    if (!ok) ++counters_.errors_total;
    decrease(counters_.calls_in_flight);
  }
  void on_handler_end() { decrease(handlers_); }

 private:
  void decrease(std::uint64_t& count) {
    --count;
    if (observer_) observer_();
  }

  ServerCounters counters_;
  std::uint64_t unauthenticated_ = 0;
  std::uint64_t handlers_ = 0;
  std::function<void()> observer_;
};

}  // namespace bellhop::rpc
