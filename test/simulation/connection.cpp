#include "simulation/connection.hpp"

#include "support/access.hpp"

namespace bellhop::test::simulation {

bool Plug::write(std::size_t maximum) {
  if (is_closed_ || !is_writing_) return false;
  const std::span<const std::string_view> pieces = session_.output();
  is_writing_ = !pieces.empty();

  const std::size_t before = under_way_.size();
  const std::size_t end = before + std::min(maximum, capacity_ - before);
  for (const std::string_view piece : pieces)
    under_way_ += piece.substr(0, end - under_way_.size());
  if (under_way_.size() == before) return false;
  checker_.on_written(side_, std::string_view(under_way_).substr(before));
  session_.on_output(under_way_.size() - before);
  return true;
}

bool Plug::read(Plug& from, std::size_t maximum) {
  if (is_closed_) return false;
  if (from.is_closed_ && (from.under_way_.empty() || !is_reading_)) {
    session_.on_lost("the other side hung up");
    return true;
  }
  if (!is_reading_ || from.under_way_.empty()) return false;
  const std::span<char> space = session_.input_space();
  const std::size_t count = from.under_way_.copy(space.data(), std::min(maximum, space.size()));
  from.under_way_.erase(0, count);
  checker_.on_read(side_, count);
  session_.on_input(count);
  is_reading_ = session_.wants_input();
  return true;
}

bool Plug::ring() {
  if (is_closed_ || wake_at_ > clock_) return false;
  wake_at_ = never;
  session_.on_timer();
  return true;
}

Connection::Connection(const std::shared_ptr<rpc::Dispatcher>& server, const Time& clock,
                       std::size_t capacity, const ConnectOptions& options)
    : capacity_(capacity),
      client_(values_of(options), {[] {}, [](const Error& /*reason*/) {}}),
      server_(server, Peer(), nullptr),
      plugs_{{{client_side, client_, checker_, clock, capacity},
              {server_side, server_, checker_, clock, capacity}}} {
  for (Plug& plug : plugs_) plug.start();
}

void Connection::stir(Dice& dice) {
  const Side side = dice.one_in(2) ? client_side : server_side;
  const std::size_t maximum = dice.size_up_to(capacity_);
  if (stalls_[side] > 0) {
    --stalls_[side];
  } else if (dice.one_in(2)) {
    plugs_[side].write(maximum);
  } else {
    plugs_[side].read(plugs_[other(side)], maximum);
  }
}

void Connection::cut(Side side) {
  is_doomed = true;
  plugs_[side].cut();
}

bool Connection::flow() {
  bool has_moved = false;
  for (const Side side : {client_side, server_side}) {
    if (plugs_[side].write(SIZE_MAX)) has_moved = true;
    if (plugs_[other(side)].read(plugs_[side], SIZE_MAX)) has_moved = true;
  }
  return has_moved;
}

bool Connection::ring() {
  const bool has_rung = plugs_[client_side].ring();
  return plugs_[server_side].ring() || has_rung;
}

}  // namespace bellhop::test::simulation
