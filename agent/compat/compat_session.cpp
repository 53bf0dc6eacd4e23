#include "compat/compat_session.hpp"

#include "compat/compat_request.hpp"

#include <boost/asio/co_spawn.hpp>
#include <fmt/format.h>

namespace bellhop::agent::compat {
namespace {

// Sequential requests are read ahead of their turn, so that concurrent ones can pass them.
constexpr std::size_t max_waiting_requests = 64;
constexpr std::size_t max_waiting_weight = 1 << 20;

/// Requests allowed beyond the limit on calls, for essential methods and for refusals.
constexpr std::size_t spare_requests = 64;

/// A request's own objects and coroutine frames. A few may run when the budget has no room for
/// that.
constexpr std::size_t request_overhead_bytes = 4096;
constexpr std::size_t max_unpaid_requests = 4;

}  // namespace

CompatSession::CompatSession(std::shared_ptr<CustomConnection> connection,
                             std::unique_ptr<Dialect> dialect)
    : connection_(std::move(connection)), dialect_(std::move(dialect)) {}

asio::awaitable<void> CompatSession::run() {
  std::optional<FinalError> violation;
  while (!violation && !connection_->is_closing()) {
    Request request;
    try {
      co_await read_request(request);
      start(std::move(request));
    } catch (const Error& error) {
      // NOLINTNEXTLINE(*-use-after-move,*-access-moved): `start` throws before it takes anything.
      if (error.closes_connection()) violation.emplace(request.id, error);
    }
    while (is_full() && requests_ > 0) co_await changed_.wait();
  }

  // A host that matches replies by their order would take the error for an earlier request's.
  co_await wait_for_turn(next_sequence_);
  if (violation) fail(violation->id, violation->error);
  while (requests_ > 0) co_await changed_.wait();
  if (final_error_) {
    connection_->write(dialect_->encode_error(final_error_->id, final_error_->error), {});
  }
}

asio::awaitable<void> CompatSession::read_request(Request& request) {
  const CustomConnection::Input frame = co_await connection_->read_frame();
  dialect_->decode(frame.bytes, connection_->max_params_weight(), request);
}

void CompatSession::start(Request&& request) {
  const std::size_t weight = request.weight;
  std::optional<std::uint64_t> sequence;
  if (request.trailer_bytes > 0 || dialect_->is_sequential(request)) {
    sequence = next_sequence_++;
    sequential_weight_ += weight;
  } else if (const std::string id = json::serialize(request.id); !ids_.insert(id).second) {
    throw Error(Errc::malformed, fmt::format("id {} is already in flight", id));
  }

  is_in_trailer_ = request.trailer_bytes > 0;
  ++requests_;
  MemoryReservation overhead(&connection_->budget());
  if (!overhead.try_grow(request_overhead_bytes)) ++unpaid_requests_;

  // A request throws only once the connection is lost, and then there is nothing to answer.
  auto on_done = [self = shared_from_this(), sequence, weight,
                  overhead = std::move(overhead)](const std::exception_ptr& /*lost*/) mutable {
    --self->requests_;
    if (overhead.bytes() == 0) --self->unpaid_requests_;
    overhead.release();
    if (sequence) {
      ++self->current_sequence_;
      self->sequential_weight_ -= weight;
    }
    self->changed_.notify();
  };
  asio::co_spawn(connection_->get_executor(),
                 CompatRequest::run(shared_from_this(), std::move(request), sequence),
                 std::move(on_done));
}

bool CompatSession::is_full() const {
  // An unauthenticated peer's next request may depend on the `auth` before it.
  if (is_in_trailer_ || !connection_->is_authenticated()) return true;
  if (unpaid_requests_ > max_unpaid_requests) return true;

  const std::uint64_t waiting = next_sequence_ - current_sequence_;
  if (waiting > max_waiting_requests || (waiting > 1 && sequential_weight_ > max_waiting_weight)) {
    return true;
  }
  const auto max_calls =
      connection_->client().server().limits.at("max_calls").to_number<std::size_t>();
  return requests_ > spare_requests && requests_ - spare_requests > max_calls;
}

asio::awaitable<void> CompatSession::wait_for_turn(std::uint64_t sequence) {
  while (current_sequence_ != sequence) co_await changed_.wait();
}

void CompatSession::on_trailer_end() {
  is_in_trailer_ = false;
  changed_.notify();
}

void CompatSession::fail(const json::value& id, const Error& error) {
  if (connection_->is_closing()) return;
  final_error_.emplace(id, error);
  connection_->begin_closing(error);
}

void CompatSession::count_paced_stream(int change) {
  paced_streams_ += change;
  connection_->allow_slow_reader(paced_streams_ > 0);
}

}  // namespace bellhop::agent::compat
