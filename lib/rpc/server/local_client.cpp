#include "rpc/server/local_connection.hpp"

#include <bellhop/local_client.hpp>

namespace bellhop {
namespace {

/// Waits for the next message from the handler. Throws if the call has failed.
asio::awaitable<void> next_change(rpc::LocalCallState& call) {
  if (call.failure) throw Error(*call.failure);
  return call.changed.wait();
}

}  // namespace

LocalCall::LocalCall() noexcept = default;
LocalCall::LocalCall(LocalCall&&) noexcept = default;
LocalCall::LocalCall(std::unique_ptr<rpc::LocalCallState> state) noexcept
    : state_(std::move(state)) {}

LocalCall& LocalCall::operator=(LocalCall&& other) noexcept {
  LocalCall old(std::move(other));
  std::swap(state_, old.state_);
  return *this;
}

LocalCall::~LocalCall() {
  if (!state_) return;
  state_->connection->forget(*state_);
  cancel();
  if (state_->after_reply) state_->after_reply();
}

asio::any_io_executor LocalCall::get_executor() const {
  return state_->connection->table().server()->executor;
}

asio::awaitable<void> LocalCall::wait_for_start() {
  while (!state_->start_result) {
    if (state_->reply) throw Error(Errc::invalid_params, "the method is not a stream");
    co_await next_change(*state_);
  }
}

const json::value& LocalCall::start_result() const { return state_->start_result.value(); }

asio::awaitable<void> LocalCall::wait_for_output() {
  while (state_->output.empty() && !state_->output_ended && !state_->reply) {
    co_await next_change(*state_);
  }
}

asio::awaitable<std::optional<Chunk>> LocalCall::read() {
  co_await wait_for_output();
  if (state_->output.empty()) co_return std::nullopt;
  Chunk chunk = state_->output.pop();
  state_->connection->send_to_handler(*state_, wire::Type::credit, chunk.bytes.size());
  co_return chunk;
}

asio::awaitable<void> LocalCall::write(std::string channel, std::string bytes) {
  co_await wait_for_start();
  if (!state_->takes_input) throw Error(Errc::invalid_params, "this stream takes no input");

  for (std::size_t sent = 0, total = bytes.size(); sent < total;) {
    if (state_->reply) throw Error(Errc::closed, "the stream is over");
    const std::size_t size = state_->failure ? 0 : state_->credit.spend(total - sent);
    if (size == 0) {
      co_await next_change(*state_);
      continue;
    }
    // NOLINTNEXTLINE(*-use-after-move,*-access-moved): it is moved only if it is all sent at once.
    state_->connection->send_data(*state_, channel,
                                  size == total ? std::move(bytes) : bytes.substr(sent, size));
    sent += size;
  }
}

void LocalCall::end() { state_->connection->send_to_handler(*state_, wire::Type::end); }

asio::awaitable<Reply> LocalCall::wait_for_reply() {
  while (!state_->reply) {
    if (state_->output.empty()) {
      co_await next_change(*state_);
    } else {
      co_await read();
    }
  }
  co_return std::move(*state_->reply);
}

bool LocalCall::has_body() const { return state_->has_body; }

std::function<void()> LocalCall::take_after_reply() {
  return std::exchange(state_->after_reply, nullptr);
}

void LocalCall::cancel() noexcept {
  if (state_) state_->connection->send_to_handler(*state_, wire::Type::cancel);
}

LocalClient::LocalClient(const asio::any_io_executor& executor, Registry registry,
                         const ServerOptions& options, Peer peer)
    : connection_(std::make_shared<rpc::LocalConnection>(
          std::make_shared<rpc::ServerContext>(executor, std::move(registry), options),
          std::make_shared<rpc::PeerState>(std::move(peer), nullptr))) {}

LocalClient::LocalClient(std::shared_ptr<rpc::LocalConnection> connection) noexcept
    : connection_(std::move(connection)) {}

Peer LocalClient::local_peer() {
  Peer peer;
  peer.transport = "local";
  peer.allowed_by = "none";
  return peer;
}

asio::any_io_executor LocalClient::get_executor() const {
  return connection_->table().server()->executor;
}

const ServerInfo& LocalClient::server() const { return connection_->table().server()->info; }

bool LocalClient::is_stream(std::string_view method) const {
  const rpc::ServerCallTable& table = connection_->table();
  return rpc::Admission(*table.server())
      .find_method(method, table.peer_state().is_authenticated())
      .is_stream;
}

LocalCall LocalClient::start(std::string method, json::value params, CallOptions options) const {
  return LocalCall(
      connection_->start(std::move(method), std::move(params), std::move(options).values()));
}

asio::awaitable<LocalCall> LocalClient::start_on(LocalClient client, std::string method,
                                                 json::value params, CallOptions options) {
  co_return client.start(std::move(method), std::move(params), std::move(options));
}

}  // namespace bellhop
