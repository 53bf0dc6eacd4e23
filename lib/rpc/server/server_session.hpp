#pragma once

#include "rpc/server/server_call_table.hpp"
#include "rpc/server/server_connection.hpp"

namespace bellhop::rpc {

/// The server's side of Bellhop's own protocol on one connection. It feeds the messages that arrive
/// to a call table, and answers a violation of the protocol by hanging up.
class ServerSession final : public ServerProtocol, private ServerCallTable::Owner {
 public:
  explicit ServerSession(ServerConnection& connection);

 private:
  /// The error that is sent just before the connection closes.
  struct FinalError {
    std::optional<wire::Id> id;
    Error error;
  };

  // ServerProtocol
  void on_open() override;
  void on_readable() override;
  bool is_backlogged() const override;
  void on_room(const wire::Id& id) override { calls_.on_room(id); }
  void on_written() override;
  void on_timer(Time now) override;
  Time next_timer() const override;
  void on_lost(std::string_view reason) override;
  void announce_stopping() override;
  void stop() override;

  // ServerCallTable::Owner
  Time now() const override { return connection_.now(); }
  void on_schedule_change() override;
  bool wants_event(const wire::Id& id) const override;
  void on_fatal_error(const std::optional<wire::Id>& id, const Error& error) override;

  void read_messages();
  void send_receipt_if_due();
  void close_when_written();
  ServerConnection::Activity activity() const;

  ServerConnection& connection_;
  ServerCallTable calls_;
  Time last_receipt_;
  bool has_read_message_ = false;
  bool request_waits_ = false;  // For a bare stream to end.
  bool is_closing_ = false;
  std::optional<FinalError> final_error_;
};

}  // namespace bellhop::rpc
