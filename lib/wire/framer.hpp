#pragma once

#include "wire/frame.hpp"
#include "wire/message_decoder.hpp"

#include <bellhop/memory_budget.hpp>

namespace bellhop::wire {

/// Turns the bytes of a connection into messages, one step at a time.
///
/// A message is one frame of JSON, and if it has a body, a second frame of raw bytes. The owner
/// sees the envelope before the body is read, so it can refuse a body without storing it.
class Framer {
 public:
  /// What `next` has found.
  enum class Step : std::uint8_t {
    need_input,
    need_memory,  ///< The budget has no room for the next frame yet.
    envelope,     ///< `message` and `text` are ready. The owner may call `unread`.
    body_length,  ///< `body_length` is ready. The owner may call `skip_body`.
    complete,     ///< The owner calls `take_body`, and then `finish_message`.
    skipped,      ///< The last byte of a skipped body has gone.
  };

  struct Limits {
    std::size_t max_frame_bytes;
    std::size_t max_weight;  ///< See `MessageDecoder::decode`.
  };

  /// Large frames are charged to `budget`, which may be null.
  Framer(Role role, MemoryBudget* budget) : decoder_(role), memory_(budget), budget_(budget) {}

  /// Where the next bytes go. Nothing but `expect_unframed` may be called until `commit`.
  std::span<char> space() { return reader_.space(max_frame_bytes_); }
  void commit(std::size_t count) { reader_.commit(count); }

  /// Whether the length of a new message has arrived, and nothing has been done with it.
  bool has_new_frame() { return state_ == State::header && reader_.announced(); }
  /// Whether a part of a message has arrived, or more than has been taken.
  bool has_input() const { return state_ != State::header || reader_.inside_frame(); }

  /// Throws `frame_too_large`, or as `MessageDecoder::decode` does.
  Step next(Limits limits);

  Message& message() { return *message_; }
  /// The id of the message that is being read, if that is known.
  std::optional<Id> id() const { return message_ ? message_->id : std::nullopt; }
  /// Whether the last frame was whole, but could not be decoded. `text` then still gives it.
  bool failed_to_decode() const { return state_ == State::decoding; }
  std::string_view text() const { return reader_.frame(); }
  std::size_t body_length() { return reader_.announced().value_or(0); }

  /// Forgets the decoded message and keeps its frame, so that the frame is read again.
  void unread();
  /// Drops the message, and its body as that arrives.
  void skip_body();
  /// Empty if the message has none.
  std::string take_body() { return message_->has_body ? reader_.take() : std::string(); }
  /// Frees the message.
  void finish_message();

  // For another protocol, whose frames are not decoded.

  /// Gives `need_input`, `need_memory`, or `complete` once `take_frame` can be called.
  Step next_frame(std::size_t max_frame_bytes);
  /// Treats the next `count` bytes as a frame, although they have no length before them.
  void expect_unframed(std::size_t count) { reader_.announce(count); }
  /// `memory` gets the frame's share of the budget.
  std::string take_frame(MemoryReservation& memory);

 private:
  enum class State : std::uint8_t {
    header,
    frame,
    decoding,
    decoded,
    body_header,
    body,
    skipped_body
  };

  Step after_envelope();
  Step read_body_length();
  void check_length(std::size_t length) const;

  FrameReader reader_;
  MessageDecoder decoder_;
  State state_ = State::header;
  std::optional<Message> message_;
  MemoryReservation memory_;
  MemoryBudget* budget_;
  std::size_t max_frame_bytes_ = limits::max_unauthenticated_frame_bytes;
};

}  // namespace bellhop::wire
