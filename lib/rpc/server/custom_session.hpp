#pragma once

#include "rpc/server/local_connection.hpp"
#include "rpc/server/server_connection.hpp"

#include <bellhop/custom_protocol.hpp>

#include <list>

namespace bellhop::rpc {

/// Runs a user's `CustomProtocol` on a server's connection. It implements `CustomConnection`, and
/// so may outlive the connection.
class CustomSession final : public ServerProtocol,
                            public CustomConnection,
                            public std::enable_shared_from_this<CustomSession> {
 public:
  explicit CustomSession(ServerConnection& connection);

  void start(CustomProtocol serve);

 private:
  // CustomConnection
  const LocalClient& client() const override { return client_; }
  bool is_authenticated() const override { return calls_->table().peer_state().is_authenticated(); }
  asio::awaitable<Input> read_frame() override { return read(0); }
  asio::awaitable<Input> read_unframed(std::size_t count) override;
  void write(std::string bytes, std::function<void()> on_written) override;
  asio::awaitable<void> wait_for_room() override;
  void allow_slow_reader(bool allow) override;
  MemoryBudget& budget() const override { return *server_->budget; }
  std::size_t max_params_weight() const override { return Admission(*server_).max_params_weight(); }
  Error params_too_heavy(std::size_t weight) const override;
  void count_refused_request() override { server_->stats.on_refusal(); }
  void begin_closing(const Error& reason) override;
  bool is_closing() const override { return is_closing_; }
  void abort(std::string_view reason) override;

  // ServerProtocol
  void on_readable() override;
  bool is_backlogged() const override { return !reader_ || connection_->has_unread_backlog(); }
  void on_written() override;
  void on_timer(Time now) override { connection_->check_timeouts(activity(), now); }
  Time next_timer() const override;
  void on_lost(std::string_view reason) override;
  void stop() override { stop_serving(server_stopped()); }
  void detach() override { connection_ = nullptr; }

  asio::awaitable<Input> read(std::size_t unframed_bytes);
  void stop_reading(const Error& error);
  void stop_serving(const Error& error_for_calls);
  void close_if_done();
  ServerConnection& connection() const;
  ServerConnection::Activity activity() const;

  ServerConnection* connection_;  // Null once it has closed.
  std::shared_ptr<ServerContext> server_;
  std::shared_ptr<LocalConnection> calls_;
  LocalClient client_;
  Completion<Input> reader_;
  std::exception_ptr read_error_;
  std::list<Wakeup> writers_;  // Those that wait for room, in order.
  bool allows_slow_reader_ = false;
  bool is_closing_ = false;
  bool has_returned_ = false;
};

}  // namespace bellhop::rpc
