#include "rpc/client/client_call_table.hpp"

#include "wire/error.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::rpc {
namespace {

// A request is kept until its answer, in case it must be sent again. Small ones are bounded by
// their number. The rest are bounded by a multiple of `max_unsent_bytes`, since a server holds some
// too.
constexpr std::size_t small_request_bytes = 4096;
constexpr std::size_t kept_per_unsent_byte = 4;

/// This side's ids are all numbers, so any other id maps to a number that no call has.
std::uint64_t number_of(const std::optional<wire::Id>& id) {
  const auto* number = id ? std::get_if<std::uint64_t>(&*id) : nullptr;
  return number != nullptr ? *number : UINT64_MAX;
}

wire::Payload payload_of(const detail::Params& params) {
  if (const auto* text = std::get_if<Buffer>(&params)) return text->view();
  return &std::get<json::value>(params);
}

}  // namespace

Error result_too_heavy() {
  const auto message = fmt::format("the server's answer would take over {} MiB once parsed",
                                   max_result_weight >> 20U);
  return Error(Errc::too_large, message).with_delivery(Delivery::answered);
}

Error explained(const detail::ConnectValues& options, const Error& error) {
  const bool is_loss = error.errc() == Errc::disconnected || error.errc() == Errc::unreachable;
  if (!is_loss || !options.explain_loss) return error;
  return Error(error.errc(), error.message() + options.explain_loss())
      .with_delivery(error.delivery())
      .with_errno_name(error.errno_name())
      .with_connect_step(error.connect_step());
}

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
                                     time_limit(request).count())};
}

ClientCallTable::ClientCallTable(Connection& connection, const detail::ConnectValues& options)
    : connection_(connection),
      options_(options),
      retry_budget_(std::min(options.max_unsent_bytes, SIZE_MAX / kept_per_unsent_byte) *
                    kept_per_unsent_byte) {}

ClientCallTable::~ClientCallTable() {
  if (calls_.empty() && retries_.empty()) return;
  fail_all(Error(Errc::closed, "the client's context has shut down"));
}

void ClientCallTable::check_room() const {
  const wire::SendQueue& queue = connection_.send_queue();
  rpc::check_room(options_, calls_.size() + retries_.size(),
                  queue.small_backlog() + queue.bulk_backlog());
}

bool ClientCallTable::is_clogged() const {
  return calls_.size() >= options_.max_calls &&
         connection_.now() - abandoned_at_ >= options_.keepalive / 3 &&
         std::ranges::all_of(calls_, [](const auto& entry) { return entry.second == nullptr; });
}

void ClientCallTable::start(const Call& call) {
  Request& request = call->request();
  ClientCall::Tracking& tracking = call->tracking();
  tracking.first_id = next_id_;
  tracking.grace = SlowLinkGrace(bytes_transferred_);

  const std::size_t bytes = size_of(request);
  tracking.kept_share = MemoryReservation(&retry_budget_);
  tracking.may_retry = options_.waits_when_busy &&
                       (bytes <= small_request_bytes || tracking.kept_share.try_grow(bytes));
  if (auto& body = request.options.body) {
    tracking.body = std::make_shared<std::string>(std::move(*body));
  }
  send_request(call);
}

void ClientCallTable::send_request(const Call& call) {
  const Request& request = call->request();
  ClientCall::Tracking& tracking = call->tracking();

  wire::Envelope envelope;
  envelope.method += request.method;
  envelope.has_body = tracking.body != nullptr;
  envelope.metadata = request.options.metadata;
  envelope.shared_body = tracking.body;
  if (request.kind != RequestKind::one_way) envelope.id = next_id_;
  if (request.kind == RequestKind::stream) envelope.window = request.options.window;
  if (request.options.deadline_restarts) {
    tracking.deadline = expiry(connection_.now(), time_limit(request));
  }
  // The server enforces the deadline too, in case the cancel never reaches it.
  if (request.options.deadline) {
    const auto left = std::chrono::ceil<Duration>(tracking.deadline - connection_.now());
    envelope.deadline_ms = tracking.deadline == never ? 0 : std::max(left, Duration(1)).count();
  }

  try {
    connection_.send(envelope, payload_of(request.params));
  } catch (const Error& error) {
    call->fail(error);
    return;
  }
  if (!envelope.id) {
    // Its caller has no answer to wait for, and may close the client next.
    connection_.write_eagerly();
    call->succeed();
    return;
  }

  if (!tracking.may_retry) call->drop_request();
  tracking.id = next_id_++;
  calls_.emplace(*tracking.id, call);
  deadlines_.set(tracking.deadline_entry, tracking.deadline, *call);
  connection_.wake_by(tracking.deadline);
}

void ClientCallTable::wait_for_retry(RetryQueue::Entry refused) {
  ClientCall::Tracking& tracking = refused.call->tracking();
  const Time now = connection_.now();
  if (!tracking.retry_limit) {
    tracking.retry_limit =
        tracking.deadline != never ? tracking.deadline : expiry(now, options_.timeout);
  }
  deadlines_.set(tracking.deadline_entry, *tracking.retry_limit, *refused.call);
  connection_.wake_by(*tracking.retry_limit);
  retries_.add(std::move(refused), now);
}

void ClientCallTable::abandon(ClientCall& call, const Error& error) {
  deadlines_.remove(call.tracking().deadline_entry);
  if (const auto waiting = retries_.remove(call)) {
    call.fail(error);
    return;
  }

  const std::uint64_t id = call.tracking().id.value_or(0);
  const auto kept = std::exchange(calls_.at(id), nullptr);
  call.fail(error.with_delivery(Delivery::unknown));
  abandoned_at_ = connection_.now();
  connection_.send({.type = wire::Type::cancel, .id = id});
}

void ClientCallTable::on_response(wire::Message& response, const std::optional<Error>& error,
                                  std::string&& body) {
  const auto found = find_in_flight(response.id);
  const ClientCall* waiting = found->second.get();
  if (waiting != nullptr && !error && waiting->flow() != nullptr && !waiting->flow()->is_open()) {
    throw Error(Errc::malformed, "a stream succeeded without `stream_start`");
  }
  const Call call = std::move(found->second);
  calls_.erase(found);
  if (!call) return;

  if (error && error->errc() == Errc::busy && call->tracking().may_retry &&
      wire::asks_for_retry(response.payload->get_object())) {
    wait_for_retry({call, *error});
    return;
  }

  deadlines_.remove(call->tracking().deadline_entry);
  if (error) {
    call->fail(*error);
  } else if (response.payload) {
    call->succeed(Reply{std::move(*response.payload), std::move(body)});
  } else {
    call->succeed(RawReply(std::in_place_type<Buffer>, response.flat_payload));
  }
  if (!retries_.empty()) send_request(retries_.take_next(call->request().method));
}

void ClientCallTable::on_stream_start(wire::Message& start) {
  ClientCall* call = find_in_flight(start.id)->second.get();
  if (call == nullptr) return;
  if (call->flow() == nullptr || call->flow()->is_open()) {
    throw Error(Errc::malformed, "`stream_start` came for a call that awaits none");
  }
  if (start.payload) {
    call->on_stream_start(connection_, std::move(*start.payload), start.window);
  } else {
    abandon(*call, result_too_heavy());
  }
}

void ClientCallTable::on_stream_message(wire::Message& message, std::string&& body) {
  ClientCall* call = find(message.id);
  if (call == nullptr || call->flow() == nullptr) return;
  if (const auto error = call->flow()->on_message(message, std::move(body))) abandon(*call, *error);
}

ClientCallTable::Calls::iterator ClientCallTable::find_in_flight(
    const std::optional<wire::Id>& id) {
  const auto found = calls_.find(number_of(id));
  if (found != calls_.end()) return found;
  throw Error(Errc::malformed, fmt::format("an answer came for id {}, which is not in flight",
                                           id ? wire::describe(*id) : "null"));
}

ClientCall* ClientCallTable::find(const std::optional<wire::Id>& id) const {
  const auto found = calls_.find(number_of(id));
  return found == calls_.end() ? nullptr : found->second.get();
}

void ClientCallTable::on_room(const wire::Id& id) const {
  const ClientCall* call = find(id);
  if (call != nullptr && call->flow() != nullptr) call->flow()->on_room();
}

void ClientCallTable::on_timer(Time now) {
  while (ClientCall* call = deadlines_.overdue(now)) on_overdue(*call);
  for (const Call& call : retries_.take_due(now)) send_request(call);
}

void ClientCallTable::on_overdue(ClientCall& call) {
  ClientCall::Tracking& tracking = call.tracking();
  const Request& request = call.request();
  if (const auto waiting = retries_.remove(call)) {
    deadlines_.remove(tracking.deadline_entry);
    call.fail(waiting->refusal);
  } else if (!request.options.deadline &&
             tracking.grace.extends(bytes_transferred_, time_limit(request))) {
    tracking.deadline = connection_.now() + time_limit(request);
    deadlines_.set(tracking.deadline_entry, tracking.deadline, call);
  } else {
    abandon(call, past_deadline(request));
  }
}

void ClientCallTable::fail_all(const Error& cause) {
  const Error reason = explained(options_, cause);
  for (const Call& call : retries_.take_all()) {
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
