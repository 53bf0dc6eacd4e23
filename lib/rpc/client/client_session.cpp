#include "rpc/client/client_session.hpp"

#include "support/encoding.hpp"
#include "wire/error.hpp"
#include "wire/native_dialect.hpp"

#include <bellhop/codec.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::rpc {
namespace {

using wire::Type;

constexpr std::size_t max_result_weight = 32 << 20;

/// Lighter, since what `hello` says stays in memory as long as the connection.
constexpr std::size_t heaviest_hello = 1 << 20;

/// Progress events can wait in a queue, where a result has a caller to take it.
constexpr std::size_t heaviest_event = 64 << 10;

constexpr std::size_t min_backlog_allowed = 64 << 10;

// A request is kept until its answer, in case it must be sent again. Small ones are bounded by
// their number, and the rest by a multiple of `max_unsent_bytes`, since a server holds some too.
constexpr std::size_t small_request_bytes = 4096;
constexpr std::size_t kept_per_unsent_byte = 4;

/// A shorter silence is taken to hold no snapshot, since that writes out the guest's memory.
constexpr Duration min_snapshot_time(10);

// What no caller waits for is parsed at 4 MB/s, so that a flood of it leaves the thread to others.
constexpr std::size_t unasked_burst_bytes = 256 << 10;
constexpr std::chrono::nanoseconds time_per_unasked_byte(250);
constexpr Duration min_pause(10);
constexpr std::size_t usual_envelope_bytes = 256;

/// How many bytes of a body can be skipped in the time that one takes to parse.
constexpr std::size_t skipped_per_parsed = 64;

struct Greeting {
  std::vector<std::string> methods;
  std::optional<bool> authenticated;
  std::optional<std::string> nonce;
  std::optional<std::vector<std::string>> streams;
};
BOOST_DESCRIBE_STRUCT(Greeting, (), (methods, authenticated, nonce, streams))

/// This side's ids are all numbers, so any other is given one that no call has.
std::uint64_t number_of(const std::optional<wire::Id>& id) {
  const auto* number = id ? std::get_if<std::uint64_t>(&*id) : nullptr;
  return number != nullptr ? *number : UINT64_MAX;
}

Error too_heavy() {
  const auto message = fmt::format("the server's answer would take over {} MiB once parsed",
                                   max_result_weight >> 20U);
  return Error(Errc::too_large, message).with_delivery(Delivery::answered);
}

std::optional<Error> error_of(const wire::Message& response) {
  if (!response.payload) return too_heavy();
  if (response.ok) return std::nullopt;
  return wire::decode_error(response.payload->get_object());
}

}  // namespace

void check_room(const detail::ConnectValues& options, std::size_t calls, std::size_t unsent_bytes) {
  if (calls >= options.max_calls) {
    throw Error(Errc::busy,
                fmt::format("this client is at its limit of {} pending calls", options.max_calls));
  }
  if (unsent_bytes >= options.max_unsent_bytes) {
    throw Error(Errc::busy,
                fmt::format("this client is at its limit of {} bytes waiting to be sent",
                            options.max_unsent_bytes));
  }
}

Error past_deadline(const Request& request) {
  return {Errc::timeout, fmt::format("`{}` ran past its deadline of {} ms", request.method,
                                     request.patience().count())};
}

ClientSession::ClientSession(detail::ConnectValues options, Observer observer)
    : Session(std::make_unique<wire::NativeDialect>(wire::Role::client), nullptr),
      options_(std::move(options)),
      observer_(std::move(observer)),
      kept_requests_(std::min(options_.max_unsent_bytes, SIZE_MAX / kept_per_unsent_byte) *
                     kept_per_unsent_byte),
      unasked_(unasked_burst_bytes, time_per_unasked_byte) {
  options_.keepalive = std::min(options_.keepalive, max_wait_time / 2);
  if (options_.trace) tracer_ = std::make_unique<MessageTracer>(options_.trace);
}

ClientSession::~ClientSession() {
  if (!calls_.empty() || !retries_.empty())
    fail_calls(Error(Errc::closed, "the client's context has shut down"));
}

void ClientSession::on_start() {
  const json::value promise = params("keepalive_ms", options_.keepalive.count());
  probe("hello", &promise);
}

std::size_t ClientSession::max_weight() const {
  return stage_ == Stage::ready ? max_result_weight : heaviest_hello;
}

void ClientSession::start(const std::shared_ptr<ClientCall>& call) {
  Request& request = call->request();
  if (request.kind == Request::Kind::connect) {
    call->succeed({});
    return;
  }
  try {
    check_can_send(request);
  } catch (const Error& error) {
    call->fail(error);
    if (is_clogged()) end(Error(Errc::disconnected, "the server does not answer cancels"));
    return;
  }

  ClientCall::Tracking& tracking = call->tracking();
  tracking.first_id = next_id_;
  tracking.grace = SlowLinkGrace(bytes_transferred_);
  const std::size_t bytes = request.size();
  tracking.kept_share = wire::MemoryReservation(&kept_requests_);
  tracking.may_retry = options_.waits_when_busy &&
                       (bytes <= small_request_bytes || tracking.kept_share.try_grow(bytes));
  if (auto& body = request.options.body)
    tracking.body = std::make_shared<std::string>(std::move(*body));
  send_request(call);
}

void ClientSession::send_request(const std::shared_ptr<ClientCall>& call) {
  const Request& request = call->request();
  ClientCall::Tracking& tracking = call->tracking();
  wire::Envelope envelope{.method = request.method,
                          .has_body = tracking.body != nullptr,
                          .payload_text = request.params.text,
                          .shared_body = tracking.body};
  if (request.kind != Request::Kind::one_way) envelope.id = next_id_;
  if (request.kind == Request::Kind::stream) envelope.window = request.options.window;

  if (request.options.deadline_restarts) tracking.deadline = expiry(now(), request.patience());
  // The server keeps the deadline too, in case the cancel never reaches it.
  if (request.options.deadline) {
    const Duration left =
        std::max(std::chrono::ceil<Duration>(tracking.deadline - now()), Duration(1));
    envelope.deadline_ms = tracking.deadline == never ? 0 : left.count();
  }

  try {
    send(envelope, request.params.text.empty() ? &request.params.value : nullptr);
  } catch (const Error& error) {
    call->fail(error);
    return;
  }

  if (!envelope.id) {
    write_now();  // Its caller has no answer to wait for, and may close the client next.
    call->succeed({});
    return;
  }
  if (!tracking.may_retry) call->drop_request();
  tracking.id = next_id_++;
  calls_.emplace(*tracking.id, call);
  deadlines_.set(tracking.deadline_entry, tracking.deadline, *call);
  wake_by(tracking.deadline);
}

void ClientSession::wait_for_retry(RetryQueue::Entry refused) {
  ClientCall::Tracking& tracking = refused.call->tracking();
  if (!tracking.retry_limit) {
    tracking.retry_limit =
        tracking.deadline != never ? tracking.deadline : expiry(now(), options_.timeout);
  }
  deadlines_.set(tracking.deadline_entry, *tracking.retry_limit, *refused.call);
  wake_by(*tracking.retry_limit);
  retries_.add(std::move(refused), now());
}

/// An unknown method would make the server hang up, at the cost of every other call.
void ClientSession::check_can_send(const Request& request) const {
  if (!std::ranges::binary_search(methods_, request.method)) {
    throw Error(Errc::unknown_method,
                fmt::format("the server has no method `{}`", excerpt(request.method)));
  }
  // With no window, a server may answer in bare frames, which would end this connection.
  if (request.kind == Request::Kind::unary &&
      std::ranges::binary_search(streams_, request.method)) {
    throw Error(Errc::invalid_params, fmt::format("`{}` is a stream, so open it", request.method))
        .with_field("window");
  }
  check_room(options_, calls_.size() + retries_.size(),
             send_queue().small_backlog() + send_queue().bulk_backlog());
}

/// Whether calls abandoned long ago hold every place, which only a new connection is sure to free.
bool ClientSession::is_clogged() const {
  return calls_.size() >= options_.max_calls && now() - abandoned_at_ >= options_.keepalive / 3 &&
         std::ranges::all_of(calls_, [](const auto& entry) { return entry.second == nullptr; });
}

void ClientSession::abandon(ClientCall& call, const Error& error) {
  deadlines_.remove(call.tracking().deadline_entry);
  if (const auto waiting = retries_.remove(call)) {
    call.fail(error);
    return;
  }

  const std::uint64_t id = call.tracking().id.value_or(0);
  const auto kept = std::exchange(calls_.at(id), nullptr);
  call.fail(error.with_delivery(Delivery::unknown));
  abandoned_at_ = now();
  send({.type = Type::cancel, .id = id});
}

void ClientSession::decode(std::string_view frame, wire::Message& message) {
  if (last_input() - last_message_at_ > min_snapshot_time) had_silence_ = true;
  last_message_at_ = last_input();
  if (tracer_) tracer_->hold(frame);
  Session::decode(frame, message);
  if (tracer_ && !message.has_body) tracer_->show_held();
  if (message.type == Type::response) return;
  const bool is_of_stream = message.type == Type::data || message.type == Type::stream_start;
  if (!is_of_stream || find(message.id) == nullptr) {
    count_unasked(frame.size());
  } else if (message.type == Type::data && frame.size() > usual_envelope_bytes) {
    count_unasked(frame.size() - usual_envelope_bytes);
  }
}

void ClientSession::route(const wire::Envelope& envelope, const json::value* payload,
                          std::string&& body, std::function<void()> on_written) {
  const std::size_t body_bytes = envelope.shared_body ? envelope.shared_body->size() : body.size();
  Session::route(envelope, payload, std::move(body), std::move(on_written));
  if (tracer_ && is_open()) tracer_->show_sent(envelope, payload, body_bytes);
}

void ClientSession::count_unasked(std::size_t bytes) {
  unasked_.spend(last_input(), bytes);
  if (unasked_.due() > last_input()) resume_at_ = unasked_.due() + min_pause;
}

bool ClientSession::wants_body(const wire::Message& message, std::size_t length) {
  if (tracer_) tracer_->show_held(length);
  if (message.type != Type::data) return true;
  check_data_length(length);
  const ClientCall* call = find(message.id);
  if (call == nullptr) {
    count_unasked(length / skipped_per_parsed);
    return false;
  }
  if (call->flow() == nullptr || !call->flow()->is_open()) {
    throw Error(Errc::malformed, "`data` came for a call that has no open stream");
  }
  call->flow()->check_data(length);
  return true;
}

void ClientSession::on_message(wire::Message& message, std::string&& body) {
  // Requests are bounded, and so are their cancels. Credit and pings would pile up without end.
  if (send_queue().small_backlog() / 3 > std::max(options_.max_unsent_bytes, min_backlog_allowed)) {
    throw Error(Errc::malformed, "it talks but does not read");
  }
  switch (message.type) {
    case Type::response: on_response(message, std::move(body)); break;
    case Type::stream_start: on_stream_start(message); break;
    case Type::event: on_event(message); break;
    default:
      if (ClientCall* call = find(message.id); call != nullptr && call->flow() != nullptr) {
        if (const auto error = call->flow()->on_message(message, std::move(body)))
          abandon(*call, *error);
      }
  }
}

void ClientSession::on_received(std::size_t count) {
  bytes_transferred_ += count;
  if (observer_.on_transfer) observer_.on_transfer(count);
}

void ClientSession::on_response(wire::Message& response, std::string&& body) {
  const std::optional<Error> error = error_of(response);
  if (error && (!response.id || wire::is_fatal(error->errc()))) {
    if (ClientCall* culprit = find(response.id)) culprit->fail(*error);
    end(is_ready() ? Error(Errc::disconnected, "the server hung up: " + error->message()) : *error);
    return;
  }

  if (response.id == probe_) {
    probe_.reset();
    if (std::exchange(is_checking_alive_, false)) become_ready();
    if (stage_ != Stage::hello) return;
    error ? end(*error) : on_hello(*response.payload);
    return;
  }
  if (auth_ && response.id == auth_) {
    auth_.reset();
    error ? end(*error) : become_ready();
    return;
  }

  const auto found = in_flight(response.id);
  const ClientCall* waiting = found->second.get();
  if (waiting != nullptr && !error && waiting->flow() != nullptr && !waiting->flow()->is_open()) {
    throw Error(Errc::malformed, "a stream succeeded without `stream_start`");
  }
  const std::shared_ptr<ClientCall> call = std::move(found->second);
  calls_.erase(found);
  if (call) deliver(call, response, error, std::move(body));
}

void ClientSession::deliver(const std::shared_ptr<ClientCall>& call, wire::Message& response,
                            const std::optional<Error>& error, std::string&& body) {
  if (error && error->errc() == Errc::busy && call->tracking().may_retry &&
      wire::asks_for_retry(response.payload->get_object())) {
    wait_for_retry({call, *error});
    return;
  }

  deadlines_.remove(call->tracking().deadline_entry);
  if (error) {
    call->fail(*error);
  } else if (response.payload) {
    call->succeed({std::move(*response.payload), std::move(body)});
  }
  if (!retries_.empty()) send_request(retries_.take_successor(call->request().method));
}

void ClientSession::on_hello(const json::value& result) {
  auto greeting = from_result<Greeting>(result);
  methods_ = std::move(greeting.methods);
  std::ranges::sort(methods_);
  if (greeting.streams) streams_ = std::move(*greeting.streams);
  std::ranges::sort(streams_);

  const bool challenged = !greeting.authenticated.value_or(true);
  if (!challenged || !observer_.on_challenge) {
    lacks_key_ = challenged;
    become_ready();
    return;
  }
  // A nonce of any other size would let the guest choose more of what the key signs.
  const auto nonce = auth::decode_nonce(greeting.nonce.value_or(""));
  if (!nonce) throw Error(Errc::malformed, "its nonce is not 32 bytes in base64");
  stage_ = Stage::auth;
  observer_.on_challenge(*nonce);
}

void ClientSession::prove(const auth::Proof& proof) {
  const json::value params = to_json(proof);
  auth_ = next_id_++;
  send({.id = auth_, .method = "auth"}, &params);
}

bool ClientSession::may_have_been_paused() const {
  return had_silence_ || now() - last_message_at_ > min_snapshot_time;
}

void ClientSession::check_alive() {
  is_checking_alive_ = true;
  if (!probe_) probe("ping", nullptr);
}

void ClientSession::become_ready() {
  stage_ = Stage::ready;
  had_silence_ = false;
  observer_.on_ready();
}

/// Only the server knows which of its user's own methods are `pre_auth`.
bool ClientSession::needs_key_for(const Request& request) const {
  const std::string& method = request.method;
  return lacks_key_ && method != "ping" && method != "hello" && !method.starts_with("x.");
}

void ClientSession::on_stream_start(wire::Message& start) {
  ClientCall* call = in_flight(start.id)->second.get();
  if (call == nullptr) return;
  if (call->flow() == nullptr || call->flow()->is_open()) {
    throw Error(Errc::malformed, "`stream_start` came for a call that awaits none");
  }
  if (start.payload) {
    call->on_stream_start(*this, std::move(*start.payload), start.window);
  } else {
    abandon(*call, too_heavy());
  }
}

void ClientSession::on_event(wire::Message& event) {
  if (event.method == "stopping") server_stopping_ = true;
  if (event.method == "received" && event.payload) on_receipt(event.payload->get_object());
  if (event.method != "progress" || !event.payload || event.weight > heaviest_event) return;
  if (ClientCall* call = find(event.id)) call->on_progress(std::move(event.payload->get_object()));
}

void ClientSession::on_receipt(const json::object& receipt) {
  const json::value* claimed = receipt.if_contains("bytes");
  if (claimed == nullptr || !claimed->is_int64() || claimed->get_int64() < 0) return;
  const std::uint64_t total = std::clamp(static_cast<std::uint64_t>(claimed->get_int64()),
                                         bytes_acknowledged_, bytes_written());
  on_received(total - std::exchange(bytes_acknowledged_, total));
}

ClientSession::Calls::iterator ClientSession::in_flight(const std::optional<wire::Id>& id) {
  const auto found = calls_.find(number_of(id));
  if (found != calls_.end()) return found;
  throw Error(Errc::malformed, fmt::format("an answer came for id {}, which is not in flight",
                                           id ? wire::describe(*id) : "null"));
}

ClientCall* ClientSession::find(const std::optional<wire::Id>& id) const {
  const auto found = calls_.find(number_of(id));
  return found == calls_.end() ? nullptr : found->second.get();
}

void ClientSession::on_room(const wire::Id& id) {
  const ClientCall* call = find(id);
  if (call != nullptr && call->flow() != nullptr) call->flow()->on_room();
}

void ClientSession::on_time(Time now) {
  if (resume_at_ <= now) resume_at_ = never;
  while (ClientCall* call = deadlines_.overdue(now)) on_overdue(*call);
  for (const auto& call : retries_.take_due(now)) send_request(call);

  if (extra_ping_due() <= now) send({.method = "ping"});
  if (keepalive_due() > now) return;
  if (probe_) {
    end(Error(Errc::disconnected, "the server has fallen silent"));
  } else {
    probe("ping", nullptr);
  }
}

void ClientSession::on_overdue(ClientCall& call) {
  ClientCall::Tracking& tracking = call.tracking();
  const Request& request = call.request();
  if (const auto waiting = retries_.remove(call)) {
    deadlines_.remove(tracking.deadline_entry);
    call.fail(waiting->refusal);
  } else if (!request.options.deadline &&
             tracking.grace.extends(bytes_transferred_, request.patience())) {
    tracking.deadline = now() + request.patience();
    deadlines_.set(tracking.deadline_entry, tracking.deadline, call);
  } else {
    abandon(call, past_deadline(request));
  }
}

Time ClientSession::next_due() const {
  return std::min(
      {deadlines_.next(), retries_.next_due(), keepalive_due(), extra_ping_due(), resume_at_});
}

/// On a slow connection, the answer to a ping waits behind the server's other output. Meanwhile the
/// server must go on hearing from this side.
Time ClientSession::extra_ping_due() const {
  if (!probe_ || stage_ != Stage::ready || last_input() <= last_output() || !send_queue().empty())
    return never;
  return last_output() + Clock::duration(options_.keepalive) / 3;
}

/// The server's time to answer counts from the probe, so that it is not blamed for a silence that
/// came of this process being suspended.
Time ClientSession::keepalive_due() const {
  const Clock::duration third = Clock::duration(options_.keepalive) / 3;
  if (!probe_) return std::min(last_input(), last_output()) + third;
  return std::max({probed_at_, last_input(), last_drained()}) + 2 * third;
}

void ClientSession::probe(std::string method, const json::value* params) {
  probe_ = next_id_++;
  probed_at_ = now();
  send({.id = probe_, .method = std::move(method)}, params);
}

void ClientSession::on_violation(const Error& error, const std::optional<wire::Id>& /*id*/) {
  end(Error(Errc::bad_reply, "the server broke the protocol: " + error.message()));
}

void ClientSession::on_lost(std::string_view reason) {
  end(Error(Errc::disconnected, server_stopping_
                                    ? "the server has stopped"
                                    : fmt::format("the connection was lost: {}", reason)));
}

void ClientSession::end(const Error& reason) {
  if (!is_open()) return;
  if (tracer_) tracer_->show_held();  // It may be why.
  close();
  fail_calls(reason);
  observer_.on_end(reason);
}

void ClientSession::fail_calls(const Error& reason) {
  for (const auto& call : retries_.take_all()) {
    deadlines_.remove(call->tracking().deadline_entry);
    call->fail(reason.with_delivery(Delivery::not_sent));
  }

  const Error error = reason.with_delivery(Delivery::unknown);
  for (const auto& [id, call] : std::exchange(calls_, {})) {
    if (!call) continue;
    deadlines_.remove(call->tracking().deadline_entry);
    call->fail(error);
  }
}

}  // namespace bellhop::rpc
