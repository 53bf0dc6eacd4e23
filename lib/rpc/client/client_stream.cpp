#include "rpc/client/client_core.hpp"
#include "support/suspend.hpp"

#include <bellhop/client_stream.hpp>

namespace bellhop {
namespace {

using rpc::ClientCall;

/// Runs `action(ClientCall&)` on the connection's strand.
template <class Action>
void post(const std::shared_ptr<rpc::ClientCore>& core, const std::shared_ptr<ClientCall>& call,
          Action action) {
  if (!core) return;
  core->post([call, action = std::move(action)](rpc::Connector&) mutable { action(*call); });
}

/// One operation: `start(ClientCall&, Completion<T>)`, and `cancel(ClientCall&)` if it comes to
/// that.
template <class T, class Start, class Cancel>
asio::awaitable<T> operate(std::shared_ptr<rpc::ClientCore> core, std::shared_ptr<ClientCall> call,
                           Start start, Cancel cancel) {
  return suspend<T>([core = std::move(core), call = std::move(call), start = std::move(start),
                     cancel](Completion<T> done, asio::cancellation_slot slot) mutable {
    if (!core) {
      done.fail(std::make_exception_ptr(Error(Errc::closed, "this stream is empty")));
      return;
    }
    on_cancellation(slot, [core, call, cancel] { post(core, call, cancel); });
    core->enter([call, start = std::move(start), done = std::move(done)](rpc::Connector&) mutable {
      start(*call, std::move(done));
    });
  });
}

}  // namespace

ClientStream::ClientStream() noexcept = default;
ClientStream::ClientStream(ClientStream&&) noexcept = default;

ClientStream::ClientStream(std::shared_ptr<rpc::ClientCore> core, std::shared_ptr<ClientCall> call)
    : core_(std::move(core)), call_(std::move(call)) {}

ClientStream& ClientStream::operator=(ClientStream&& other) noexcept {
  ClientStream old(std::move(other));
  std::swap(core_, old.core_);
  std::swap(call_, old.call_);
  start_result_.swap(old.start_result_);
  takes_input_ = old.takes_input_;
  return *this;
}

ClientStream::~ClientStream() { cancel(); }

asio::awaitable<std::optional<Chunk>> ClientStream::read() {
  return operate<std::optional<Chunk>>(
      core_, call_, [](ClientCall& call, auto done) { call.flow()->read(std::move(done)); },
      [](ClientCall& call) { call.flow()->cancel_read(); });
}

asio::awaitable<void> ClientStream::write(std::string channel, std::string bytes) {
  return drop_result(operate<Nothing>(
      core_, call_,
      [channel = std::move(channel), bytes = std::move(bytes)](ClientCall& call,
                                                               auto done) mutable {
        call.flow()->write({std::move(channel), std::move(bytes), std::nullopt}, std::move(done));
      },
      [](ClientCall& call) { call.flow()->cancel_writes(); }));
}

void ClientStream::end() {
  post(core_, call_, [](ClientCall& call) { call.flow()->end(); });
}

asio::awaitable<json::value> ClientStream::wait() {
  return operate<json::value>(
      core_, call_, [](ClientCall& call, auto done) { call.wait(std::move(done)); },
      [](ClientCall& call) { call.cancel_wait(); });
}

void ClientStream::cancel() noexcept {
  if (!core_) return;
  call_->mute_progress();
  core_->post([call = call_](rpc::Connector& connector) { connector.cancel(*call); });
}

}  // namespace bellhop
