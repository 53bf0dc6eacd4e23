#include "rpc/session.hpp"

#include <fmt/format.h>

namespace bellhop::rpc {
namespace {

/// How soon a connection that waits for memory looks again.
constexpr Duration starved_pause(10);

/// So many answers leave before the rest are worked out, and then both ends are busy at once.
constexpr std::size_t worth_a_write = 2048;

}  // namespace

Session::Session(std::unique_ptr<wire::Dialect> dialect, std::shared_ptr<wire::MemoryBudget> budget)
    : budget_(std::move(budget)),
      dialect_(std::move(dialect)),
      send_queue_(*dialect_, budget_.get()),
      message_share_(budget_.get()) {}

void Session::attach(Link& link) {
  link_ = &link;
  last_input_ = last_output_ = last_drained_ = now();
  on_start();
  wake_by(next_due());
}

void Session::on_input(std::size_t count) {
  reader_.commit(count);
  last_input_ = now();
  read_messages();
  on_received(count);
  wake_by(next_due());
}

void Session::on_output(std::size_t count) {
  bytes_written_ += count;
  last_output_ = now();
  if (const auto calls = send_queue_.advance(count)) {
    while (const auto starved = send_queue_.next_waiting_for_memory()) on_room(*starved);
    for (const wire::Id& id : *calls) on_room(id);
    on_written();
  } else {
    last_drained_ = last_output_;
  }
  check_backlog();
}

void Session::check_backlog() {
  if (is_open() && intake_ == Intake::backlogged && !is_backlogged()) {
    last_input_ = now();  // The silence was ours.
    resume();
  }
  wake_by(next_due());
}

void Session::on_timer() {
  if (intake_ == Intake::starved) resume();
  if (is_open()) on_time(now());
  check_backlog();
}

void Session::decode(std::string_view frame, wire::Message& message) {
  dialect_->decode(frame, max_weight(), message);
}

template <class Push>
void Session::queue(Push push) {
  if (!is_open()) return;
  const bool was_empty = send_queue_.empty();
  push();
  if (was_empty) begin_writing();
}

void Session::route(const wire::Envelope& envelope, const json::value* payload, std::string&& body,
                    std::function<void()> on_written) {
  queue([&] { send_queue_.push(envelope, payload, std::move(body), std::move(on_written)); });
}

void Session::send_piped(const wire::Envelope& data, wire::Piped body) {
  queue([&] { send_queue_.push_piped(data, std::move(body)); });
}

void Session::send_bare(const wire::Id& id, std::string bytes) {
  queue([&] { send_queue_.push_bare(id, std::move(bytes)); });
}

void Session::send_raw(std::string bytes, std::function<void()> on_written) {
  queue([&] { send_queue_.push_raw(std::move(bytes), std::move(on_written)); });
}

void Session::begin_writing() {
  last_output_ = now();
  link_->flush();
  wake_by(next_due());
}

void Session::wake_by(Time time) {
  if (is_open()) link_->wake_by(time);
}

void Session::write_now() {
  if (is_open()) link_->write_now();
}

void Session::close() {
  stop_reading();
  if (is_open()) std::exchange(link_, nullptr)->close();
  send_queue_.clear();
}

void Session::resume() {
  intake_ = Intake::reading;
  read_messages();
  if (wants_input()) link_->resume_reading();
}

void Session::read_messages() {
  try {
    while (wants_input() && read_frame()) {
      if (send_queue_.small_backlog() >= worth_a_write) write_now();
    }
  } catch (const Error& error) {
    const auto id = message_ ? message_->id : std::nullopt;
    forget_message();
    stop_reading();
    on_violation(error, id);
  }
}

/// Gives false when it needs more input, or may not go on.
bool Session::read_frame() {
  if (trailer_left_ > 0)
    reader_.announce(std::min<std::uint64_t>(trailer_left_, wire::max_data_bytes));
  const std::optional<std::size_t> length = reader_.announced();
  if (!length || (frame_ == Frame::undecided && !decide(*length))) return false;

  const bool skipping = frame_ == Frame::skipping;
  if (!(skipping ? reader_.skip() : reader_.gather())) return false;
  frame_ = Frame::undecided;
  if (skipping) return true;
  if (message_) {
    deliver(*message_, reader_.take());
    return true;
  }
  if (trailer_left_ == 0) return read_message();
  trailer_left_ -= *length;
  message_share_.release();
  std::string piece = reader_.take();
  on_trailer(piece);
  return true;
}

bool Session::read_message() {
  wire::Message& message = message_.emplace();
  decode(reader_.frame(), message);
  if (defers(message)) {  // Its frame stays where it is, to be decoded again.
    message_.reset();
    dialect_->release_payload();
    frame_ = Frame::gathering;
    intake_ = Intake::backlogged;
    return false;
  }
  reader_.pop();
  message_share_.release();
  trailer_left_ = message.trailer_bytes;
  if (!message.has_body) {
    deliver(message, {});
  } else if (message.payload) {
    message_share_.set(message.weight);
  }
  return true;
}

bool Session::decide(std::size_t length) {
  if (length > max_frame_bytes()) {
    throw Error(Errc::frame_too_large, fmt::format("a frame of {} bytes is over the limit of {}",
                                                   length, max_frame_bytes()));
  }
  if (message_) {
    message_share_.release();
    frame_ = wants_body(*message_, length) ? Frame::gathering : Frame::skipping;
    if (frame_ == Frame::skipping) forget_message();
    return true;
  }

  if (is_backlogged()) {
    intake_ = Intake::backlogged;
    return false;
  }
  // A message has to be read before it can be refused, so one frame may overdraw the budget.
  if (length > wire::FrameReader::small_frame_bytes &&
      !message_share_.try_grow(length, wire::max_frame_bytes)) {
    intake_ = Intake::starved;
    wake_by(now() + starved_pause);
    return false;
  }
  frame_ = Frame::gathering;
  return true;
}

void Session::deliver(wire::Message& message, std::string&& body) {
  on_message(message, std::move(body));
  forget_message();
}

void Session::forget_message() {
  message_.reset();
  message_share_.release();
  dialect_->release_payload();
}

}  // namespace bellhop::rpc
