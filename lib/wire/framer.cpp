#include "wire/framer.hpp"

#include <fmt/format.h>

namespace bellhop::wire {

Framer::Step Framer::next(Limits limits) {
  switch (state_) {
    case State::decoded: return after_envelope();
    case State::body_header: return read_body_length();
    case State::body: return reader_.gather() ? Step::complete : Step::need_input;
    case State::skipped_body:
      if (!reader_.skip()) return Step::need_input;
      state_ = State::header;
      return Step::skipped;
    default: break;
  }

  if (const Step step = next_frame(limits.max_frame_bytes); step != Step::complete) return step;
  state_ = State::decoding;
  decoder_.decode(reader_.frame(), limits.max_weight, message_.emplace());
  state_ = State::decoded;
  return Step::envelope;
}

Framer::Step Framer::next_frame(std::size_t max_frame_bytes) {
  max_frame_bytes_ = max_frame_bytes;
  if (state_ == State::header) {
    const std::optional<std::size_t> length = reader_.announced();
    if (!length) return Step::need_input;
    check_length(*length);

    // A message has to be read before it can be refused, so one frame may overdraw the budget.
    if (*length > FrameReader::small_frame_bytes &&
        !memory_.try_grow(*length, limits::max_frame_bytes)) {
      return Step::need_memory;
    }
    state_ = State::frame;
  }
  return reader_.gather() ? Step::complete : Step::need_input;
}

Framer::Step Framer::after_envelope() {
  // A flat payload outlasts this: its frame is short, so it is in the reader's own buffer, and it
  // has no body, so nothing is read before `finish_message`.
  reader_.pop();
  memory_.release();
  if (!message_->has_body) return Step::complete;

  if (message_->payload) memory_.set(message_->weight);
  state_ = State::body_header;
  return read_body_length();
}

Framer::Step Framer::read_body_length() {
  const std::optional<std::size_t> length = reader_.announced();
  if (!length) return Step::need_input;
  check_length(*length);

  memory_.release();  // Whoever accepts the body accounts for the whole message.
  state_ = State::body;
  return Step::body_length;
}

void Framer::check_length(std::size_t length) const {
  if (length <= max_frame_bytes_) return;
  throw Error(Errc::frame_too_large,
              fmt::format("a frame of {} bytes is over the limit of {}", length, max_frame_bytes_));
}

void Framer::unread() {
  message_.reset();
  decoder_.release_payload();
  state_ = State::frame;
}

void Framer::skip_body() {
  finish_message();
  state_ = State::skipped_body;
}

void Framer::finish_message() {
  const bool has_tree = message_ && message_->flat_payload.empty();
  message_.reset();
  memory_.release();
  if (has_tree) decoder_.release_payload();
  state_ = State::header;
}

std::string Framer::take_frame(MemoryReservation& memory) {
  memory = std::exchange(memory_, MemoryReservation(budget_));
  state_ = State::header;
  return reader_.take();
}

}  // namespace bellhop::wire
