#include "rpc/server/local_connection.hpp"

#include <bellhop/local_client.hpp>

namespace bellhop {
namespace {

/// Waits for the next message from the handler. Throws if the call has failed.
asio::awaitable<void> next_change(rpc::LocalCallState& call) {
  if (!call.failure) return call.changed.wait();
  call.deliver_events();
  throw Error(*call.failure);
}

asio::awaitable<void> until_started(rpc::LocalCallState& call) {
  while (!call.start_result) {
    if (call.reply) throw Error(Errc::invalid_params, "the method is not a stream");
    co_await next_change(call);
  }
}

/// Counts one write from the moment that it is asked for, so that `end` cannot overtake it.
class PendingWrite {
 public:
  explicit PendingWrite(std::shared_ptr<rpc::LocalCallState> call)
      : call_(std::move(call)), follows_end_(call_->input != rpc::LocalCallState::Input::open) {
    ++call_->pending_writes;
  }
  PendingWrite(const PendingWrite&) = delete;
  PendingWrite& operator=(const PendingWrite&) = delete;
  ~PendingWrite() {
    --call_->pending_writes;
    if (has_turn_) call_->is_writing = false;
    call_->changed.notify();
    call_->end_input_if_due();
  }

  static asio::awaitable<void> run(std::unique_ptr<PendingWrite> self, std::string channel,
                                   std::string bytes) {
    rpc::LocalCallState& call = *self->call_;
    co_await until_started(call);
    if (!call.takes_input) throw Error(Errc::invalid_params, "this stream takes no input");
    if (self->follows_end_) throw Error(Errc::closed, "the stream was written after `end`");
    while (call.is_writing) co_await next_change(call);
    call.is_writing = self->has_turn_ = true;

    for (std::size_t sent = 0, total = bytes.size(); sent < total;) {
      if (call.reply) throw Error(Errc::closed, "the stream is over");
      const std::size_t size = call.failure ? 0 : call.credit.spend(total - sent);
      if (size == 0) {
        co_await next_change(call);
        continue;
      }
      // NOLINTNEXTLINE(*-use-after-move,*-access-moved): it is moved only if it is sent whole.
      std::string piece = size == total ? std::move(bytes) : bytes.substr(sent, size);
      call.connection->send_data(call, channel, std::move(piece));
      sent += size;
    }
  }

 private:
  std::shared_ptr<rpc::LocalCallState> call_;
  bool follows_end_;
  bool has_turn_ = false;
};

}  // namespace

LocalCall::LocalCall() noexcept = default;
LocalCall::LocalCall(LocalCall&&) noexcept = default;
LocalCall::LocalCall(std::shared_ptr<rpc::LocalCallState> state) noexcept
    : state_(std::move(state)) {}

LocalCall& LocalCall::operator=(LocalCall&& other) noexcept {
  LocalCall old(std::move(other));
  std::swap(state_, old.state_);
  return *this;
}

LocalCall::~LocalCall() {
  if (!state_) return;
  cancel();
  state_->connection->forget(*state_);
  if (state_->after_reply) state_->after_reply();
}

asio::any_io_executor LocalCall::get_executor() const {
  return state_->connection->table().server()->executor;
}

asio::awaitable<void> LocalCall::wait_for_start() { return until_started(*state_); }

bool LocalCall::takes_input() const { return state_->takes_input; }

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
  return PendingWrite::run(std::make_unique<PendingWrite>(state_), std::move(channel),
                           std::move(bytes));
}

void LocalCall::end() {
  using Input = rpc::LocalCallState::Input;
  if (state_->input == Input::open) state_->input = Input::ending;
  state_->end_input_if_due();
}

asio::awaitable<Reply> LocalCall::wait_for_reply() {
  while (!state_->reply) {
    if (state_->output.empty()) {
      co_await next_change(*state_);
    } else {
      co_await read();
    }
  }
  state_->deliver_events();
  co_return std::move(*state_->reply);
}

bool LocalCall::has_body() const { return state_->has_body; }

std::function<void()> LocalCall::take_after_reply() {
  return std::exchange(state_->after_reply, nullptr);
}

void LocalCall::cancel() noexcept {
  if (!state_) return;
  state_->on_progress = nullptr;
  state_->connection->send_to_handler(*state_, wire::Type::cancel);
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

asio::awaitable<LocalCall> LocalClient::start_on(LocalClient client, Kind kind, std::string method,
                                                 json::value params, CallOptions options) {
  if (client.is_stream(method) != (kind == Kind::stream)) {
    throw Error(Errc::invalid_params, kind == Kind::stream
                                          ? "the method is not a stream, so use `call`"
                                          : "the method is a stream, so use `open`");
  }
  co_return client.start(std::move(method), std::move(params), std::move(options));
}

}  // namespace bellhop
