#include "rpc/server/foreign/inner_call.hpp"

#include "rpc/server/server_session.hpp"
#include "wire/error.hpp"
#include "wire/native_dialect.hpp"

namespace bellhop::rpc {
namespace {

wire::Message message_for(const wire::Id& id, wire::Type type) {
  wire::Message message;
  message.type = type;
  message.id = id;
  return message;
}

}  // namespace

InnerCall::InnerCall(Exchange& exchange, std::string method, json::object params,
                     std::size_t piece_bytes)
    : exchange_(exchange),
      relay_(*exchange.relay_),
      id_(++relay_.calls_made_),
      kept_share_(relay_.dispatcher_->budget().get()) {
  ServerSession& session = relay_.session();
  if (session.is_closing()) throw server_stopped();
  wire::Message request = message_for(id_, wire::Type::request);
  if (exchange.is_stream(method)) {
    exchange.reserve(2 * piece_bytes);  // One in hand, and one on its way.
    request.window = piece_bytes;
  }
  request.method = std::move(method);
  request.payload.emplace(std::move(params));
  request.weight = exchange.request_.weight;

  exchange.has_called_ = true;
  relay_.calls_.emplace(id_, this);
  try {
    session.submit(request, {});
  } catch (...) {
    relay_.calls_.erase(id_);
    throw;
  }
}

InnerCall::~InnerCall() {
  relay_.calls_.erase(id_);
  tell(wire::Type::cancel);
}

asio::awaitable<json::object> InnerCall::start_result() {
  while (!start_) co_await wait();
  co_return *start_;
}

asio::awaitable<void> InnerCall::until_readable() {
  while (arrived_.empty() && !result_) co_await wait();
}

asio::awaitable<std::optional<Chunk>> InnerCall::read() {
  co_await until_readable();
  if (arrived_.empty()) co_return std::nullopt;
  Chunk chunk = arrived_.pop();
  tell(wire::Type::credit, chunk.bytes.size());
  co_return chunk;
}

asio::awaitable<void> InnerCall::write(std::string channel, std::string bytes) {
  wire::Message data = message_for(id_, wire::Type::data);
  while (!bytes.empty() && !result_) {
    const std::size_t size = failure_ ? 0 : credit_.spend(bytes.size());
    if (size == 0) {
      co_await wait();
      continue;
    }
    std::string piece = std::exchange(bytes, bytes.substr(size));
    piece.resize(size);
    data.channel = channel;
    relay_.session().submit(data, std::move(piece));
  }
}

asio::awaitable<json::object> InnerCall::result() {
  while (!result_) co_await wait();
  co_return std::move(*result_);
}

asio::awaitable<Nothing> InnerCall::wait() {
  if (failure_) throw Error(*failure_);
  relay_.require_session();
  return changed_.wait();
}

void InnerCall::on_message(const wire::Envelope& envelope, const json::value* payload,
                           std::string&& body, std::function<void()> on_written) {
  switch (envelope.type) {
    case wire::Type::stream_start:
      start_ = keep(envelope, *payload);
      credit_.grant(envelope.window.value_or(0));
      break;
    case wire::Type::data:
      if (!arrived_.push({envelope.channel, std::move(body), std::nullopt})) {
        throw Error(Errc::too_large, "a stream has too many channels for this envelope");
      }
      break;
    case wire::Type::credit: credit_.grant(envelope.credit); break;
    case wire::Type::response: on_response(envelope, *payload, std::move(on_written)); break;
    default: return;
  }
  changed_.notify();
}

void InnerCall::on_response(const wire::Envelope& envelope, const json::value& payload,
                            std::function<void()> on_written) {
  if (!envelope.ok) {
    failure_ = wire::decode_error(payload.get_object());
    return;
  }
  result_ = keep(envelope, payload);
  had_body_ = envelope.has_body;
  if (on_written) exchange_.after_replies(std::move(on_written));
}

void InnerCall::tell(wire::Type type, std::uint64_t credit) {
  if (is_over() || relay_.session_ == nullptr) return;
  wire::Message message = message_for(id_, type);
  message.credit = credit;
  relay_.session_->submit(message, {});
}

/// Off the arena. It throws what sending would, so that the call tries its more compact spelling.
json::object InnerCall::keep(const wire::Envelope& envelope, const json::value& payload) {
  std::string trial;
  wire::NativeDialect(wire::Role::client).encode(envelope, &payload, trial);
  kept_share_.set(trial.size());
  return {payload.get_object(), json::storage_ptr()};
}

}  // namespace bellhop::rpc
