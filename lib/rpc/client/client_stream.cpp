#include "rpc/client/client_core.hpp"
#include "support/suspend.hpp"

#include <bellhop/client_stream.hpp>
#include <bellhop/limits.hpp>

namespace bellhop {
namespace {

using detail::StreamRef;
using rpc::ClientCall;

/// Runs `action(ClientCall&)` on the connection's strand.
template <class Action>
void post(const StreamRef& stream, Action action) {
  if (!stream.core) return;
  stream.core->post(
      [call = stream.call, action = std::move(action)](rpc::Connector&) mutable { action(*call); });
}

/// Runs `start(ClientCall&, Completion<T>)` on the strand, and later `cancel(ClientCall&)` if the
/// operation is cancelled.
template <class T, class Start, class Cancel>
void operate(const StreamRef& stream, Completion<T> done, asio::cancellation_slot slot, Start start,
             Cancel cancel) {
  if (!stream.core) {
    done.fail(std::make_exception_ptr(Error(Errc::closed, "this stream is empty")));
    return;
  }
  on_cancellation(slot, [stream, cancel] { post(stream, cancel); });
  stream.core->enter([call = stream.call, start = std::move(start), done = std::move(done)](
                         rpc::Connector&) mutable { start(*call, std::move(done)); });
}

}  // namespace

void StreamRef::read(Completion<std::optional<Chunk>> done, asio::cancellation_slot slot) const {
  operate(
      *this, std::move(done), slot,
      [](ClientCall& stream, auto reader) { stream.flow()->read(std::move(reader)); },
      [](ClientCall& stream) { stream.flow()->cancel_read(); });
}

void StreamRef::write(Chunk chunk, Completion<Nothing> done, asio::cancellation_slot slot) const {
  if (chunk.offset > limits::max_integer - chunk.bytes.size()) {
    const Error error(Errc::invalid_params, "a stream's offsets end at 2^53-1");
    done.fail(std::make_exception_ptr(error));
    return;
  }
  operate(
      *this, std::move(done), slot,
      [chunk = std::move(chunk)](ClientCall& stream, auto writer) mutable {
        stream.flow()->write(std::move(chunk), std::move(writer));
      },
      [](ClientCall& stream) { stream.flow()->cancel_writes(); });
}

void StreamRef::wait(Completion<Reply> done, asio::cancellation_slot slot) const {
  operate(
      *this, std::move(done), slot,
      [](ClientCall& stream, auto waiter) { stream.wait(std::move(waiter)); },
      [](ClientCall& stream) { stream.cancel_wait(); });
}

ClientStream::ClientStream() noexcept = default;
ClientStream::ClientStream(ClientStream&&) noexcept = default;
ClientStream::ClientStream(StreamRef ref) noexcept : ref_(std::move(ref)) {}

ClientStream& ClientStream::operator=(ClientStream&& other) noexcept {
  ClientStream old(std::move(other));
  std::swap(ref_, old.ref_);
  start_result_.swap(old.start_result_);
  takes_input_ = old.takes_input_;
  return *this;
}

ClientStream::~ClientStream() { cancel(); }

void ClientStream::set_started(json::value start_result) {
  start_result_ = std::move(start_result);
  takes_input_ = ref_.call->takes_input();
}

void ClientStream::end() {
  post(ref_, [](ClientCall& call) { call.flow()->end(); });
}

void ClientStream::cancel() noexcept {
  if (!ref_.core) return;
  ref_.call->mute_progress();
  ref_.core->post([call = ref_.call](rpc::Connector& connector) { connector.cancel(*call); });
}

}  // namespace bellhop
