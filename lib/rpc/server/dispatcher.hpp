#pragma once

#include "rpc/server/foreign/foreign_dialect.hpp"
#include "support/rate_limiter.hpp"
#include "wire/budget.hpp"
#include "wire/message.hpp"

#include <bellhop/registry.hpp>
#include <bellhop/server_options.hpp>

#include <boost/asio/any_io_executor.hpp>

#include <functional>
#include <memory>
#include <optional>
#include <variant>

namespace bellhop::rpc {

/// Leave to start a call.
struct Ticket {
  const detail::Method* method;
  wire::MemoryReservation memory;
};

/// Whether a request is for a bare stream.
inline bool is_bare(const wire::Message& request, const detail::Method& method) {
  return method.streaming && !request.window;
}

/// The one gate that every request passes, and all else that a server's connections share.
class Dispatcher {
 public:
  /// What the gate needs to know of a request's connection.
  struct Caller {
    bool authenticated;
    std::size_t calls_in_flight;
    bool has_bulk_to_write;
  };

  /// Adds `ping`, `hello` and `auth` to the registry. Without a `budget`, it makes its own.
  Dispatcher(asio::any_io_executor executor, Registry registry, detail::ServerValues options,
             std::shared_ptr<wire::MemoryBudget> budget = nullptr);

  /// Throws an error that ends the connection, unless such a caller may know of the method.
  const detail::Method& find(std::string_view name, bool authenticated) const;

  /// Gives a ticket, or the error that ends this call. Throws an error that ends the connection.
  std::variant<Ticket, Error> admit(const wire::Message& request, std::size_t body_bytes,
                                    Caller caller) const;

  /// The heaviest params worth parsing now.
  std::size_t max_weight() const;

  Error over_budget() const;
  Error why_unparsed(const wire::Message& request) const;

  /// From now on, every request gets `busy`, and `on_change` hears whenever a count falls.
  void begin_stopping(std::function<void()> on_change) { on_change_ = std::move(on_change); }
  void end_stopping() { on_change_ = nullptr; }

  /// Why one more peer cannot be served, if so. A stranger, who has yet to prove a key, takes no
  /// place.
  std::optional<Error> why_no_place() const;

  void count_connection(bool is_stranger);
  void count_proof() { --strangers_; }
  void count_disconnection(bool is_stranger);
  void count_refusal();
  void count_call();
  void count_answer(bool ok);
  void count_handler_gone() { fall(handlers_); }

  const ServerCounters& counters() const { return counters_; }
  std::size_t strangers() const { return strangers_; }

  /// Calls whose handler has not yet let go, which a cancelled one does only after its answer.
  std::uint64_t handlers() const { return handlers_; }

  const asio::any_io_executor& executor() const { return executor_; }
  const detail::ServerValues& options() const { return options_; }
  const ServerInfo& info() const { return info_; }
  void set_instance(std::string instance) { info_.instance = std::move(instance); }
  void set_dialects(DialectChooser chooser) { dialects_ = std::move(chooser); }
  const DialectChooser& dialects() const { return dialects_; }
  const std::shared_ptr<wire::MemoryBudget>& budget() const { return budget_; }
  void log(LogLevel level, std::string_view message) const;

  /// For what a peer can cause at will. Past a rate, lines are only counted.
  void log_of_peer(LogLevel level, std::string_view message);

 private:
  void fall(std::uint64_t& count);

  asio::any_io_executor executor_;
  Registry registry_;
  detail::ServerValues options_;
  ServerInfo info_;
  DialectChooser dialects_;
  std::shared_ptr<wire::MemoryBudget> budget_;
  ServerCounters counters_;
  std::uint64_t handlers_ = 0;
  std::size_t strangers_ = 0;
  std::function<void()> on_change_;
  RateLimiter peer_lines_{100, Duration(100)};
  std::uint64_t lines_left_out_ = 0;
};

std::shared_ptr<wire::MemoryBudget> make_budget(const detail::ServerValues& options);

}  // namespace bellhop::rpc
