#include "rpc/server/server_session.hpp"

#include "rpc/server/foreign/relay.hpp"
#include "rpc/server/server_call.hpp"
#include "wire/error.hpp"
#include "wire/native_dialect.hpp"

#include <bellhop/codec.hpp>

#include <fmt/format.h>

namespace bellhop::rpc {
namespace {

using wire::Type;

constexpr std::chrono::seconds time_to_authenticate(10);
constexpr Duration max_receipt_interval(5000);

// Past either, the peer is leaving its responses unread, and gets no new ones until it catches up.
constexpr std::size_t max_small_backlog = 128 << 10;
constexpr std::size_t max_bulk_backlog = 2 * wire::max_frame_bytes;

// While memory is scarce. Then a response may cost no more than its call had reserved.
constexpr std::size_t max_scarce_backlog = 8 << 10;
constexpr std::size_t max_scarce_message_bytes = 256;

}  // namespace

Error already_in_flight(const wire::Id& id) {
  return {Errc::malformed, fmt::format("id {} is already in flight", wire::describe(id))};
}

Error server_stopped() { return {Errc::stopped, "the server stopped before the call had ended"}; }

std::string describe(const Peer& peer) {
  if (peer.cid) return fmt::format("CID {}", *peer.cid);
  if (peer.uid) return fmt::format("uid {} (pid {})", *peer.uid, peer.pid.value_or(0));
  return "an unknown peer";
}

ServerSession::ServerSession(std::shared_ptr<Dispatcher> dispatcher, Peer peer,
                             std::shared_ptr<const auth::AuthorizedKeys> keys)
    : Session(std::make_unique<wire::NativeDialect>(wire::Role::server), dispatcher->budget()),
      dispatcher_(std::move(dispatcher)),
      peer_(std::make_shared<const Peer>(std::move(peer))),
      gate_(std::move(keys)) {}

ServerSession::~ServerSession() {
  for (const auto& [key, call] : calls_) call->orphan();
  if (relay_) relay_->close();
}

void ServerSession::on_start() {
  opened_at_ = last_busy_ = last_receipt_ = now();
  dispatcher_->count_connection(is_stranger());
  dispatcher_->log(LogLevel::debug, describe(*peer_) + " connected");
}

std::size_t ServerSession::max_frame_bytes() const {
  return gate_.is_open() ? wire::max_frame_bytes : wire::max_unauthenticated_frame_bytes;
}

void ServerSession::decode(std::string_view frame, wire::Message& message) {
  if (!relay_) {
    const bool may_be_foreign = !std::exchange(has_dialect_, true) && dispatcher_->dialects();
    try {
      Session::decode(frame, message);
      return;
    } catch (const Error&) {
      auto dialect = may_be_foreign ? dispatcher_->dialects()(frame) : nullptr;
      if (!dialect) throw;
      relay_ = std::make_shared<Relay>(*this, std::move(dialect));
      message = wire::Message();
    }
  }
  relay_->dialect().decode(frame, max_weight(), message);
}

void ServerSession::route(const wire::Envelope& envelope, const json::value* payload,
                          std::string&& body, std::function<void()> on_written) {
  if (relay_) {
    relay_->on_answer(envelope, payload, std::move(body), std::move(on_written));
  } else {
    Session::route(envelope, payload, std::move(body), std::move(on_written));
  }
}

bool ServerSession::is_relaying() const { return relay_ && !relay_->is_idle(); }

bool ServerSession::is_backlogged() const {
  if (lease_ == Lease::awaited || (relay_ && relay_->is_full())) return true;
  if (is_stranger()) return !send_queue().empty();
  const std::size_t small = send_queue().small_backlog();
  const std::size_t bulk = send_queue().bulk_backlog();
  if (dispatcher_->budget()->is_scarce()) return small + bulk > max_scarce_backlog;
  return small > max_small_backlog || bulk > max_bulk_backlog;
}

bool ServerSession::defers(const wire::Message& message) {
  if (lease_ == Lease::none || message.type != Type::request) return false;
  lease_ = Lease::awaited;
  return true;
}

bool ServerSession::has_room_for_events(const wire::Id& id) const {
  return said_hello_ && lease_ == Lease::none &&
         send_queue().small_backlog() < max_small_backlog / 2 && send_queue().has_room(id);
}

bool ServerSession::wants_body(const wire::Message& message, std::size_t length) {
  if (message.type == Type::request) {
    ticket_ = admit(message, length);
    return ticket_.has_value();
  }
  check_data_length(length);
  ServerCall* call = find(message.id);
  return call != nullptr && call->accepts_data(message.channel, length);
}

void ServerSession::on_message(wire::Message& message, std::string&& body) {
  if (relay_) {
    relay_->on_request(message);
  } else {
    submit(message, std::move(body));
  }
}

void ServerSession::on_hello(std::optional<Duration> keepalive) {
  said_hello_ = true;
  if (keepalive) keepalive_ = *keepalive;
}

/// On a slow connection, a peer's ping waits behind its own large messages, in buffers that it
/// cannot see into. This tells it that they are moving.
void ServerSession::on_received(std::size_t count) {
  bytes_received_ += count;
  if (keepalive_ == Duration::zero() || !inside_message() || !is_open()) return;
  if (last_input() - last_receipt_ < std::min(keepalive_ / 3, max_receipt_interval)) return;
  if (relay_ || closing_ || lease_ != Lease::none ||
      send_queue().small_backlog() >= max_scarce_backlog)
    return;
  last_receipt_ = last_input();
  const json::value receipt = params("bytes", bytes_received_);
  send({.type = Type::event, .method = "received"}, &receipt);
}

void ServerSession::on_trailer(std::string& bytes) { relay_->on_trailer(std::move(bytes)); }

void ServerSession::on_relay_change() {
  last_busy_ = now();
  if (violation_ && !relay_->has_turns()) expel(violation_->id, violation_->error);
  if (closing_) close_when_written();
  check_backlog();
}

void ServerSession::submit(wire::Message& message, std::string&& body) {
  if (message.type == Type::request) {
    start_call(message, std::move(body));
    return;
  }
  ServerCall* call = find(message.id);
  if (call == nullptr) return;  // It crossed the response.
  if (message.type == Type::cancel) {
    call->fail(Error(Errc::cancelled, "the caller cancelled the call"));
  } else if (Flow* flow = call->flow()) {
    if (const auto failure = flow->on_message(message, std::move(body))) call->fail(*failure);
  }
}

std::optional<Ticket> ServerSession::admit(const wire::Message& request, std::size_t body_bytes) {
  if (request.id && calls_.contains(*request.id)) throw already_in_flight(*request.id);
  last_busy_ = received_at();
  auto error_for = dispatcher_->admit(request, body_bytes,
                                      {gate_.is_open(), calls_.size(), send_queue().has_bulk()});
  if (auto* ticket = std::get_if<Ticket>(&error_for)) return std::move(*ticket);
  dispatcher_->count_refusal();
  if (request.id) send_error(request.id, std::get<Error>(error_for));
  return std::nullopt;
}

void ServerSession::start_call(const wire::Message& request, std::string&& body) {
  auto ticket = request.has_body ? std::exchange(ticket_, std::nullopt) : admit(request, 0);
  if (!ticket || !request.payload) return;

  if (is_bare(request, *ticket->method)) lease_ = Lease::taken;
  wire::Id key = request.id ? *request.id : wire::Id(++last_one_way_key_);
  auto call = std::make_shared<ServerCall>(*this, request, std::move(key), std::move(*ticket),
                                           std::move(body));
  call->run(*request.payload);
  if (!is_open()) call->fail(server_stopped());  // By this very handler.
  if (call->is_over()) return;  // A handler that never suspends needs no bookkeeping.
  schedule(*call);
  const wire::Id& place = call->key();
  calls_.emplace(place, std::move(call));
}

ServerCall* ServerSession::find(const std::optional<wire::Id>& id) const {
  const auto found = id ? calls_.find(*id) : calls_.end();
  return found == calls_.end() ? nullptr : found->second.get();
}

void ServerSession::schedule(ServerCall& call) {
  deadlines_.set(call.deadline_entry(), call.expires_at(), call);
  wake_by(call.expires_at());
}

void ServerSession::forget(ServerCall& call) {
  deadlines_.remove(call.deadline_entry());
  if (calls_.empty() || calls_.erase(call.key()) == 0 || !calls_.empty() || !is_open()) return;
  last_busy_ = now();
  wake_by(next_due());
}

void ServerSession::send_error(const std::optional<wire::Id>& id, const Error& error) {
  if (closing_ && !relay_) return;
  const json::value payload =
      wire::encode_error(error, dispatcher_->budget()->is_scarce() ? max_scarce_message_bytes
                                                                   : wire::max_message_bytes);
  send({.type = Type::response, .id = id}, &payload);
}

void ServerSession::authenticate(const auth::Proof& proof) {
  const bool was_stranger = is_stranger();
  if (const auto refusal = dispatcher_->why_no_place(); refusal && was_stranger)
    throw Error(*refusal);
  const std::optional<PublicKey> key = gate_.open_with(proof);
  if (!key) return;
  if (was_stranger) dispatcher_->count_proof();
  Peer peer = *peer_;
  peer.allowed_by = "key";
  peer.key_fingerprint = key->fingerprint();
  peer_ = std::make_shared<const Peer>(std::move(peer));
}

void ServerSession::expel(ServerCall& call, const Error& error) {
  // A relay's exchange does this itself, on the call's error. Otherwise that is only for the count.
  if (!relay_) expel(call.id(), error);
  call.fail(error);
}

void ServerSession::expel(const std::optional<wire::Id>& id, const Error& error) {
  stop_reading();
  if (closing_) return;
  log_hang_up(LogLevel::warning, error.message());
  closing_ = true;
  last_word_ = {id, error};
  fail_calls(Error(Errc::cancelled, "the caller broke the protocol"));
  close_when_written();
}

void ServerSession::break_off(std::string_view reason) {
  log_hang_up(LogLevel::warning, reason);
  on_lost(reason);
}

void ServerSession::log_hang_up(LogLevel level, std::string_view reason) const {
  dispatcher_->log_of_peer(level, fmt::format("hanging up on {}: {}", describe(*peer_), reason));
}

void ServerSession::announce_stopping() {
  if (closing_ || lease_ != Lease::none) return;
  const json::value params = json::object();
  send({.type = Type::event, .method = "stopping"}, &params);
}

void ServerSession::finish() {
  fail_calls(server_stopped());
  stop_reading();
  closing_ = true;
  close_when_written();
}

void ServerSession::on_violation(const Error& error, const std::optional<wire::Id>& id) {
  // A host that matches replies by their order would take this error for an earlier request's.
  if (relay_ && relay_->has_turns()) {
    violation_ = {id, error};
  } else {
    expel(id, error);
  }
}

void ServerSession::on_lost(std::string_view reason) {
  if (!is_open()) return;
  dispatcher_->log(LogLevel::debug, fmt::format("{} is gone: {}", describe(*peer_), reason));
  close();
  ticket_.reset();
  if (relay_) relay_->close();
  fail_calls(Error(Errc::cancelled, "the connection was lost"));
  dispatcher_->count_disconnection(is_stranger());
}

void ServerSession::fail_calls(const Error& error) {
  while (!calls_.empty()) calls_.begin()->second->fail(error);
  if (relay_) relay_->on_change();
}

/// The last word waits for an empty outbox, or it would overtake answers that are already due.
void ServerSession::close_when_written() {
  if (!send_queue().empty() || is_relaying()) return;
  if (const auto word = std::exchange(last_word_, std::nullopt)) {
    say(*word);
  } else {
    on_lost("this side hung up");
  }
}

void ServerSession::say(const LastWord& word) {
  const wire::Envelope envelope{.type = Type::response, .id = word.id};
  const json::value payload = wire::encode_error(word.error);
  if (!relay_) {
    send(envelope, &payload);
    return;
  }
  std::string frame;
  relay_->dialect().encode(envelope, &payload, frame);
  send_raw(std::move(frame));
}

void ServerSession::on_room(const wire::Id& id) {
  const ServerCall* call = find(id);
  if (call != nullptr && call->flow() != nullptr) call->flow()->on_room();
}

void ServerSession::on_written() {
  if (relay_) relay_->on_change();
  if (calls_.empty() && send_queue().empty()) lease_ = Lease::none;
  if (closing_) close_when_written();
}

void ServerSession::on_time(Time now) {
  while (ServerCall* call = deadlines_.overdue(now)) {
    call->fail(Error(Errc::timeout, "the call ran past its deadline"));
  }
  if (const auto [until, complaint] = patience(); until <= now) {
    log_hang_up(LogLevel::info, complaint);
    on_lost(complaint);
  }
}

Time ServerSession::next_due() const { return std::min(deadlines_.next(), patience().until); }

ServerSession::Patience ServerSession::patience() const {
  const detail::ServerValues& options = dispatcher_->options();
  Patience minimum{never, {}};
  const auto limit = [&](bool applies, Time since, Duration allowed, std::string_view complaint) {
    if (applies && expiry(since, allowed) < minimum.until)
      minimum = {expiry(since, allowed), complaint};
  };
  const bool idle = calls_.empty() && send_queue().empty() && !inside_message() && !is_relaying();
  limit(!gate_.is_open(), opened_at_, time_to_authenticate, "it did not authenticate in time");
  limit(is_listening() && inside_message(), last_input(), options.client_timeout,
        "it stopped inside a message");
  const bool may_pause = (lease_ != Lease::none || (relay_ && relay_->may_pause())) && !closing_;
  limit(!send_queue().empty() && !may_pause, last_output(), options.client_timeout,
        "it stopped reading");
  limit(idle, last_busy_, options.idle_timeout, "it had nothing in flight for too long");
  limit(is_listening(), last_input(), keepalive_, "it was silent for longer than it promised");
  return minimum;
}

}  // namespace bellhop::rpc
