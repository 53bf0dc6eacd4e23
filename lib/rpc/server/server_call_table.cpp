#include "rpc/server/server_call_table.hpp"

#include "rpc/connection.hpp"
#include "rpc/server/server_call.hpp"
#include "wire/error.hpp"

#include <fmt/format.h>

namespace bellhop::rpc {
namespace {

/// While memory is scarce, an error may cost no more than its call had reserved.
constexpr std::size_t max_scarce_message_bytes = 256;

}  // namespace

Error server_stopped() { return {Errc::stopped, "the server stopped before the call had ended"}; }

ServerCallTable::ServerCallTable(std::shared_ptr<ServerContext> server,
                                 std::shared_ptr<PeerState> peer, MessageSink& sink, Owner& owner)
    : server_(std::move(server)), peer_(std::move(peer)), sink_(sink), owner_(owner) {}

ServerCallTable::~ServerCallTable() {
  for (const auto& [key, call] : calls_) call->orphan();
}

bool ServerCallTable::accepts_body(const wire::Message& message, std::size_t length,
                                   Time received_at) {
  if (message.type == wire::Type::request) {
    ticket_ = admit(message, length, received_at);
    return ticket_.has_value();
  }
  check_data_length(length);
  ServerCall* call = find(message.id);
  return call != nullptr && call->accepts_data(message.channel, length);
}

void ServerCallTable::on_message(wire::Message& message, std::string&& body, Time received_at) {
  if (message.type == wire::Type::request) {
    start_call(message, std::move(body), received_at);
    return;
  }

  ServerCall* call = find(message.id);
  if (call == nullptr) return;  // The message was sent before the response arrived.
  if (message.type == wire::Type::cancel) {
    call->fail(Error(Errc::cancelled, "the caller cancelled the call"));
  } else if (Flow* flow = call->flow()) {
    if (const auto failure = flow->on_message(message, std::move(body))) call->fail(*failure);
  }
}

std::optional<Ticket> ServerCallTable::admit(const wire::Message& request, std::size_t body_bytes,
                                             Time received_at) {
  if (find(request.id) != nullptr) {
    throw Error(Errc::malformed,
                fmt::format("id {} is already in flight", wire::describe(*request.id)));
  }
  last_active_ = received_at;

  const Connection* connection = sink_.connection();
  const bool has_bulk = connection != nullptr && connection->send_queue().has_bulk();
  auto decision = Admission(*server_).admit(request, body_bytes,
                                            {peer_->is_authenticated(), calls_.size(), has_bulk});
  if (auto* ticket = std::get_if<Ticket>(&decision)) return std::move(*ticket);

  server_->stats.on_refusal();
  if (request.id) send_error(*request.id, std::get<Error>(decision));
  return std::nullopt;
}

void ServerCallTable::start_call(const wire::Message& request, std::string&& body,
                                 Time received_at) {
  auto ticket =
      request.has_body ? std::exchange(ticket_, std::nullopt) : admit(request, 0, received_at);
  if (!ticket) return;
  if (is_bare(request, *ticket->method)) has_bare_stream_ = true;

  wire::Id key = request.id ? *request.id : wire::Id(++last_one_way_key_);
  auto call = std::allocate_shared<ServerCall>(detail::BlockAllocator<ServerCall>(), *this, request,
                                               std::move(key), std::move(*ticket), std::move(body),
                                               received_at);
  call->run({request.payload ? &*request.payload : nullptr, request.flat_payload});
  if (is_closed_) call->fail(server_stopped());  // The handler itself has stopped the server.
  if (call->is_over()) return;  // A handler that never suspends needs no entry in the table.

  ServerCall& running = *call;
  calls_.emplace(running.key(), std::move(call));
  schedule(running);
}

ServerCall* ServerCallTable::find(const std::optional<wire::Id>& id) const {
  if (!id || calls_.empty()) return nullptr;
  const auto found = calls_.find(*id);
  return found == calls_.end() ? nullptr : found->second.get();
}

void ServerCallTable::on_room(const wire::Id& id) {
  const ServerCall* call = find(id);
  if (call != nullptr && call->flow() != nullptr) call->flow()->on_room();
}

void ServerCallTable::fail_overdue(Time now) {
  while (ServerCall* call = deadlines_.overdue(now)) {
    call->fail(Error(Errc::timeout, "the call ran past its deadline"));
  }
}

void ServerCallTable::fail_all(const Error& error) {
  while (!calls_.empty()) calls_.begin()->second->fail(error);
}

void ServerCallTable::close(const Error& error) {
  is_closed_ = true;
  ticket_.reset();
  fail_all(error);
}

void ServerCallTable::send_error(const wire::Id& id, const Error& error) {
  if (is_closed_) return;
  const json::value payload = wire::encode_error(
      error, server_->budget->is_scarce() ? max_scarce_message_bytes : wire::max_message_bytes);
  sink_.send({.type = wire::Type::response, .id = id}, &payload);
}

void ServerCallTable::fail_connection(ServerCall& call, const Error& error) {
  owner_.on_fatal_error(call.id(), error);
  call.fail(error);
}

void ServerCallTable::schedule(ServerCall& call) {
  deadlines_.set(call.deadline_entry(), call.expires_at(), call);
  owner_.on_schedule_change();
}

void ServerCallTable::remove(ServerCall& call) {
  deadlines_.remove(call.deadline_entry());
  if (calls_.empty() || calls_.erase(call.key()) == 0 || !calls_.empty() || is_closed_) return;
  last_active_ = owner_.now();
  owner_.on_schedule_change();
}

}  // namespace bellhop::rpc
