#include "rpc/server/local_connection.hpp"

#include "support/framing.hpp"
#include "support/json_size.hpp"
#include "wire/error.hpp"

#include <boost/asio/post.hpp>

namespace bellhop::rpc {
namespace {

/// The same as a `Client` allows.
constexpr std::size_t max_waiting_events = 16;

wire::Message message_of(const LocalCallState& call, wire::Type type) {
  wire::Message message;
  message.type = type;
  message.id = call.id;
  return message;
}

/// Copies a result out of its arena. It throws whatever sending the result would, so that a handler
/// behaves the same as it does over a socket.
json::value keep_result(LocalCallState& call, const json::value& result) {
  constexpr std::size_t envelope_bytes = 128;
  const std::size_t bytes = measure_payload(result).text + envelope_bytes;
  frame_header(bytes, "the message");
  call.result_memory.set(bytes);
  json::value copy(result, json::storage_ptr());
  return copy;
}

}  // namespace

void LocalCallState::deliver_events() {
  for (const json::object& event : std::exchange(events, {})) {
    // A copy, since the callback may cancel the call, which clears the original.
    if (const CallOptions::Progress callback = on_progress) callback(event);
  }
}

void LocalCallState::end_input_if_due() {
  if (input != Input::ending || pending_writes > 0) return;
  input = Input::ended;
  connection->send_to_handler(*this, wire::Type::end);
}

LocalConnection::LocalConnection(const std::shared_ptr<ServerContext>& server,
                                 std::shared_ptr<PeerState> peer)
    : timer_(server->executor), calls_(server, std::move(peer), *this, *this) {}

std::shared_ptr<LocalCallState> LocalConnection::start(std::string method, json::value params,
                                                       detail::CallValues options) {
  auto call = std::make_shared<LocalCallState>();
  call->connection = shared_from_this();
  call->id = ++last_id_;
  call->on_progress = std::move(options.progress);
  call->result_memory = MemoryReservation(calls_.server()->budget.get());

  wire::Message request = message_of(*call, wire::Type::request);
  const detail::RegisteredMethod* found = calls_.server()->registry.find(method);
  if (found != nullptr && found->is_stream) request.window = options.window;
  request.method = std::move(method);
  request.payload.emplace(std::move(params));
  request.metadata = std::move(options.metadata);
  request.has_body = options.body.has_value();
  if (options.deadline) request.deadline_ms = options.deadline->count();

  try {
    if (closed_) throw Error(*closed_);
    if (options.deadline && *options.deadline < Duration::zero()) {
      throw Error(Errc::timeout, "the deadline had passed before the call began");
    }
    submit(*call, request, std::move(options.body).value_or(""));
  } catch (const Error& error) {
    call->failure = error;
  } catch (...) {
    forget(*call);
    throw;
  }
  return call;
}

void LocalConnection::submit(LocalCallState& call, wire::Message& request, std::string body) {
  // Depth 0, since a custom protocol may have no envelope around the params.
  request.weight = measure_payload(*request.payload, 0).weight;
  frame_header(body.size(), "the body");
  if (request.metadata) wire::check_metadata(*request.metadata);

  callers_.emplace(call.id, &call);
  if (request.has_body && !calls_.accepts_body(request, body.size(), now())) return;
  calls_.on_message(request, std::move(body), now());
  on_schedule_change();  // A handler may have set a deadline, and then ended at once.
}

void LocalConnection::send_to_handler(LocalCallState& call, wire::Type type, std::uint64_t credit) {
  if (call.is_over()) return;
  wire::Message message = message_of(call, type);
  message.credit = credit;
  calls_.on_message(message, {}, now());
}

void LocalConnection::send_data(LocalCallState& call, const std::string& channel,
                                std::string bytes) {
  wire::Message data = message_of(call, wire::Type::data);
  data.channel = channel;
  if (calls_.accepts_body(data, bytes.size(), now())) {
    calls_.on_message(data, std::move(bytes), now());
  }
}

void LocalConnection::push(const wire::Envelope& envelope, const wire::Payload& tree,
                           std::string&& body, std::function<void()>&& on_written) {
  const json::value* payload = std::get<const json::value*>(tree);
  const auto found = callers_.find(std::get<std::uint64_t>(*envelope.id));
  if (found == callers_.end() || found->second->is_over()) return;
  LocalCallState& call = *found->second;

  switch (envelope.type) {
    case wire::Type::stream_start:
      call.start_result = keep_result(call, *payload);
      call.takes_input = envelope.window.has_value();
      call.credit.grant(envelope.window.value_or(0));
      break;
    case wire::Type::data:
      if (!call.output.push({envelope.channel, std::move(body), envelope.offset})) {
        call.failure = wire::too_many_pieces();
        cancel_later(call);
      }
      break;
    case wire::Type::credit: call.credit.grant(envelope.credit); break;
    case wire::Type::end: call.output_ended = true; break;
    case wire::Type::event: queue_event(call, payload->get_object()); break;
    default:
      if (!envelope.ok) {
        call.failure = wire::decode_error(payload->get_object());
        break;
      }
      frame_header(body.size(), "the body");
      call.reply.emplace(keep_result(call, *payload), std::move(body));
      call.has_body = envelope.has_body;
      call.after_reply = std::move(on_written);
  }
  call.changed.notify();
}

/// The callback runs later, so that it cannot re-enter the handler.
void LocalConnection::queue_event(LocalCallState& call, const json::object& event) {
  if (!call.on_progress || call.events.size() == max_waiting_events) return;
  call.events.emplace_back(event, json::storage_ptr());
  asio::post(calls_.server()->executor, [weak = call.weak_from_this()] {
    if (const auto alive = weak.lock()) alive->deliver_events();
  });
}

/// Not at once, since the handler is in the middle of a write.
void LocalConnection::cancel_later(const LocalCallState& call) {
  asio::post(calls_.server()->executor,
             [self = shared_from_this(), cancel = message_of(call, wire::Type::cancel)]() mutable {
               self->calls_.on_message(cancel, {}, self->now());
             });
}

void LocalConnection::close(const Error& error) {
  if (closed_) return;
  closed_ = error;
  calls_.close(error);
  timer_.cancel();
  for (const auto& [id, call] : callers_) {
    if (!call->is_over()) call->failure = error;
    call->changed.notify();
  }
}

void LocalConnection::on_schedule_change() {
  // A pending timer would keep the caller's `io_context` running.
  if (calls_.next_deadline() == never) {
    timer_.cancel();
    return;
  }

  timer_.wake_by(calls_.next_deadline(), [this] {
    return [weak = weak_from_this()](boost::system::error_code error) {
      const auto self = weak.lock();
      if (error || !self) return;
      self->timer_.on_fired();
      self->calls_.fail_overdue(Clock::now());
      self->on_schedule_change();
    };
  });
}

}  // namespace bellhop::rpc
