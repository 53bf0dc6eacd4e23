#include "rpc/server/foreign/relay.hpp"

#include "rpc/server/foreign/exchange.hpp"
#include "rpc/server/foreign/inner_call.hpp"
#include "rpc/server/server_session.hpp"

#include <boost/asio/co_spawn.hpp>

namespace bellhop::rpc {
namespace {

// Requests are read ahead of their turn, so that those which need none can pass them.
constexpr std::size_t max_waiting_turns = 64;
constexpr std::size_t max_waiting_weight = 1 << 20;

/// Beyond the limit of calls, for the essential ones and for refusals.
constexpr std::size_t spare_exchanges = 64;

/// An exchange's own objects and coroutine frames. Past the budget, a few get by without them.
constexpr std::size_t exchange_bytes = 4096;
constexpr std::size_t max_unpaid_exchanges = 4;

}  // namespace

Relay::Relay(ServerSession& session, std::unique_ptr<ForeignDialect> dialect)
    : session_(&session),
      dispatcher_(session.dispatcher()),
      dialect_(std::move(dialect)),
      exchanges_share_(dispatcher_->budget().get()),
      trailer_share_(dispatcher_->budget().get()) {}

void Relay::on_request(wire::Message& request) {
  std::optional<std::uint64_t> turn;
  const std::size_t weight = request.weight;
  if (request.trailer_bytes > 0 || dialect_->takes_turn(request)) {
    turn = turns_given_++;
    weight_of_turns_ += weight;
  } else if (request.id && !ids_.insert(*request.id).second) {
    throw already_in_flight(*request.id);
  }
  ++exchanges_;
  const bool is_paid = exchanges_share_.try_grow(exchange_bytes);
  if (!is_paid) ++unpaid_exchanges_;

  // It throws only once the connection is lost.
  auto on_done = [self = shared_from_this(), turn, weight,
                  is_paid](const std::exception_ptr& /*lost*/) {
    self->on_end(turn.has_value(), weight, is_paid);
  };
  asio::co_spawn(dispatcher_->executor(),
                 Exchange::run(shared_from_this(), std::move(request), turn), std::move(on_done));
}

void Relay::on_end(bool took_turn, std::size_t weight, bool was_paid) {
  --exchanges_;
  if (!was_paid) --unpaid_exchanges_;
  exchanges_share_.set((exchanges_ - unpaid_exchanges_) * exchange_bytes);
  if (took_turn) {
    ++turn_;
    weight_of_turns_ -= weight;
    changed_.notify();
  }
  if (session_ != nullptr) session_->on_relay_change();
}

void Relay::on_change() {
  changed_.notify();
  if (!writers_.empty()) writers_.front().notify();
}

/// An exchange is never cancelled, so a writer leaves the line only at its head or with the
/// session.
asio::awaitable<void> Relay::wait_for_room() {
  if (session().send_queue().has_room_for_raw() && writers_.empty()) co_return;
  Wakeup& own = writers_.emplace_back();
  do {
    co_await own.wait();
  } while (!session().send_queue().has_room_for_raw());
  writers_.pop_front();
  if (!writers_.empty()) writers_.front().notify();
}

void Relay::on_trailer(std::string bytes) {
  trailer_share_.set(bytes.size());
  trailer_ = std::move(bytes);
  changed_.notify();
}

void Relay::on_answer(const wire::Envelope& envelope, const json::value* payload,
                      std::string&& body, std::function<void()> on_written) {
  const auto found = envelope.id ? calls_.find(*envelope.id) : calls_.end();
  if (found == calls_.end()) return;
  found->second->on_message(envelope, payload, std::move(body), std::move(on_written));
}

void Relay::close() {
  session_ = nullptr;
  trailer_.clear();
  trailer_share_.release();
  changed_.notify();
  for (Wakeup& writer : writers_) writer.notify();
  for (const auto& [id, call] : calls_) call->on_close();
}

bool Relay::is_full() const {
  // A stranger's next request may count on the `auth` before it.
  if (session_ == nullptr || (session_->is_stranger() && !is_idle())) return true;
  if (unpaid_exchanges_ > max_unpaid_exchanges) return true;
  // The one whose turn it is must always get its trailer.
  const std::uint64_t turns = turns_given_ - turn_;
  if (turns > max_waiting_turns || (turns > 1 && weight_of_turns_ > max_waiting_weight))
    return true;
  return !trailer_.empty() || (exchanges_ > spare_exchanges &&
                               exchanges_ - spare_exchanges > dispatcher_->options().max_calls);
}

void Relay::require_session() const {
  if (session_ == nullptr) throw Error(Errc::cancelled, "the connection was lost");
}

ServerSession& Relay::session() const {
  require_session();
  return *session_;
}

}  // namespace bellhop::rpc
