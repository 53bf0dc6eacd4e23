#include "rpc/server/server_session.hpp"

#include "wire/error.hpp"

#include <bellhop/codec.hpp>

namespace bellhop::rpc {
namespace {

using wire::Type;

constexpr Duration max_receipt_interval(5000);

}  // namespace

ServerSession::ServerSession(ServerConnection& connection)
    : connection_(connection),
      calls_(connection.server(), connection.peer_state(), connection, *this) {}

void ServerSession::on_open() {
  last_receipt_ = now();
  connection_.on_open();
}

void ServerSession::on_readable() {
  try {
    read_messages();
    send_receipt_if_due();
  } catch (const Error& error) {
    wire::Framer& framer = connection_.framer();
    const bool is_first_frame = !has_read_message_ && framer.failed_to_decode();
    if (is_first_frame && connection_.try_custom_protocol(framer.text())) return;

    const std::optional<wire::Id> id = framer.id();
    framer.finish_message();
    on_fatal_error(id, error);
  }
}

void ServerSession::read_messages() {
  using enum Connection::Step;
  wire::Framer& framer = connection_.framer();
  const Admission admission(*connection_.server());

  for (;;) {
    switch (
        connection_.next_message({connection_.max_frame_bytes(), admission.max_params_weight()})) {
      case envelope:
        has_read_message_ = true;
        request_waits_ = calls_.has_bare_stream() && framer.message().type == Type::request;
        if (request_waits_) {
          framer.unread();
          connection_.pause_reading();
        }
        break;
      case body_length:
        if (!calls_.accepts_body(framer.message(), framer.body_length(),
                                 connection_.last_input())) {
          framer.skip_body();
        }
        break;
      case complete:
        calls_.on_message(framer.message(), framer.take_body(), connection_.last_input());
        connection_.finish_message();
        break;
      case skipped: break;
      default: return;
    }
  }
}

bool ServerSession::is_backlogged() const {
  return (request_waits_ && calls_.has_bare_stream()) || connection_.has_unread_backlog();
}

bool ServerSession::wants_event(const wire::Id& id) const {
  const wire::SendQueue& queue = connection_.send_queue();
  return calls_.peer_state().said_hello && !calls_.has_bare_stream() &&
         queue.small_backlog() < max_small_backlog / 2 && queue.has_room(id);
}

/// On a slow connection, a peer's ping waits behind its own large messages, in buffers that it
/// cannot see into. A `received` event tells it that they are moving.
void ServerSession::send_receipt_if_due() {
  const Duration keepalive = calls_.peer_state().keepalive;
  if (keepalive == Duration::zero() || !connection_.is_inside_message()) return;
  if (connection_.last_input() - last_receipt_ < std::min(keepalive / 3, max_receipt_interval)) {
    return;
  }
  if (is_closing_ || calls_.has_bare_stream() ||
      connection_.send_queue().small_backlog() >= max_scarce_backlog) {
    return;
  }

  last_receipt_ = connection_.last_input();
  const json::value receipt = params("bytes", connection_.bytes_read());
  connection_.send({.type = Type::event, .method = "received"}, &receipt);
}

void ServerSession::announce_stopping() {
  if (is_closing_ || calls_.has_bare_stream()) return;
  const json::value params = json::object();
  connection_.send({.type = Type::event, .method = "stopping"}, &params);
}

void ServerSession::stop() {
  calls_.fail_all(server_stopped());
  calls_.close(server_stopped());
  connection_.stop_reading();
  is_closing_ = true;
  close_when_written();
}

void ServerSession::on_fatal_error(const std::optional<wire::Id>& id, const Error& error) {
  connection_.stop_reading();
  if (std::exchange(is_closing_, true)) return;

  connection_.log_hang_up(LogLevel::warning, error.message());
  final_error_ = {id, error};
  calls_.close(Error(Errc::cancelled, "the caller broke the protocol"));
  close_when_written();
}

/// The final error waits for an empty queue, or it could overtake answers that are already there.
void ServerSession::close_when_written() {
  if (!connection_.send_queue().empty()) return;
  if (const auto last = std::exchange(final_error_, std::nullopt)) {
    const json::value payload = wire::encode_error(last->error);
    connection_.send({.type = Type::response, .id = last->id}, &payload);
  } else {
    on_lost("this side hung up");
  }
}

void ServerSession::on_lost(std::string_view reason) {
  if (connection_.disconnect(reason)) {
    calls_.close(Error(Errc::cancelled, "the connection was lost"));
  }
}

void ServerSession::on_written() {
  if (calls_.empty() && connection_.send_queue().empty()) calls_.end_bare_stream();
  if (is_closing_) close_when_written();
}

void ServerSession::on_schedule_change() {
  connection_.wake_by(calls_.empty() ? next_timer() : calls_.next_deadline());
}

void ServerSession::on_timer(Time now) {
  calls_.fail_overdue(now);
  connection_.check_timeouts(activity(), now);
}

Time ServerSession::next_timer() const {
  return std::min(calls_.next_deadline(), connection_.next_timeout(activity()));
}

ServerConnection::Activity ServerSession::activity() const {
  // A bare stream has no credit, so its reader can pause it only by not reading.
  return {.has_calls = !calls_.empty(),
          .last_active = calls_.last_active(),
          .allows_slow_reader = calls_.has_bare_stream() && !is_closing_};
}

}  // namespace bellhop::rpc
