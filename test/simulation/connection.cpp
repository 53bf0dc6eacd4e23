#include "simulation/connection.hpp"

namespace bellhop::test::simulation {

bool SimulatedLink::write(std::size_t maximum) {
  if (is_closed_ || !is_writing_) return false;
  const std::span<const std::string_view> pieces = connection_.output();
  is_writing_ = !pieces.empty();

  const std::size_t before = under_way_.size();
  const std::size_t end = before + std::min(maximum, capacity_ - before);
  for (const std::string_view piece : pieces)
    under_way_ += piece.substr(0, end - under_way_.size());
  if (under_way_.size() == before) return false;
  checker_.on_written(side_, std::string_view(under_way_).substr(before));
  connection_.on_output(under_way_.size() - before);
  return true;
}

bool SimulatedLink::read(SimulatedLink& from, std::size_t maximum) {
  if (is_closed_) return false;
  if (from.is_closed_ && (from.under_way_.empty() || !is_reading_)) {
    connection_.on_lost("the other side hung up");
    return true;
  }
  if (!is_reading_ || from.under_way_.empty()) return false;
  const std::span<char> space = connection_.input_space();
  const std::size_t count = from.under_way_.copy(space.data(), std::min(maximum, space.size()));
  from.under_way_.erase(0, count);
  checker_.on_read(side_, count);
  connection_.on_input(count);
  is_reading_ = connection_.wants_input();
  return true;
}

bool SimulatedLink::fire_timers() {
  if (is_closed_ || wake_at_ > clock_) return false;
  wake_at_ = never;
  connection_.on_timer();
  return true;
}

Connection::Connection(const std::shared_ptr<rpc::ServerContext>& server, const Time& clock,
                       std::size_t capacity, const ConnectOptions& options)
    : capacity_(capacity),
      client_(options.values(), {[] {}, [](const Error& /*reason*/) {}}),
      server_(server, Peer(), nullptr),
      links_{{{client_side, client_.connection(), checker_, clock, capacity},
              {server_side, server_, checker_, clock, capacity}}} {
  for (SimulatedLink& link : links_) link.start();
}

void Connection::step(Random& random) {
  const Side side = random.one_in(2) ? client_side : server_side;
  const std::size_t maximum = random.size_up_to(capacity_);
  if (stalls_[side] > 0) {
    --stalls_[side];
  } else if (random.one_in(2)) {
    links_[side].write(maximum);
  } else {
    links_[side].read(links_[other(side)], maximum);
  }
}

void Connection::cut(Side side) {
  may_be_lost = true;
  links_[side].cut();
}

bool Connection::flow() {
  bool has_moved = false;
  for (const Side side : {client_side, server_side}) {
    if (links_[side].write(SIZE_MAX)) has_moved = true;
    if (links_[other(side)].read(links_[side], SIZE_MAX)) has_moved = true;
  }
  return has_moved;
}

bool Connection::fire_timers() {
  const bool has_fired = links_[client_side].fire_timers();
  return links_[server_side].fire_timers() || has_fired;
}

}  // namespace bellhop::test::simulation
