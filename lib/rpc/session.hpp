#pragma once

#include "rpc/link.hpp"
#include "wire/frame.hpp"
#include "wire/send_queue.hpp"

#include <bellhop/error.hpp>

#include <memory>
#include <optional>

namespace bellhop::rpc {

/// The protocol's half of one connection, as far as both ends share it: bytes in, messages out, and
/// the reverse. It has no socket and no clock; a `Link` drives it.
class Session {
 public:
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  // For the link, which starts with `attach`, and calls `detach` if it goes first.
  void attach(Link& link);
  void detach() { link_ = nullptr; }
  bool wants_input() const { return link_ != nullptr && intake_ == Intake::reading; }
  std::span<char> input_space() { return reader_.space(max_frame_bytes()); }
  void on_input(std::size_t count);
  std::span<const std::string_view> output() { return send_queue_.batch(); }
  const wire::Piped& piped_output() const { return send_queue_.batch_tail(); }
  void on_output(std::size_t count);
  void on_timer();
  virtual void on_lost(std::string_view reason) = 0;

  // For calls.
  bool is_open() const { return link_ != nullptr; }
  Time now() const { return link_->now(); }
  const wire::SendQueue& send_queue() const { return send_queue_; }
  std::size_t ask_for_room(const wire::Id& id) { return send_queue_.ask_for_room(id); }

  /// See `SendQueue::push`.
  void send(const wire::Envelope& envelope, const json::value* payload = nullptr,
            std::string&& body = {}, std::function<void()> on_written = {}) {
    route(envelope, payload, std::move(body), std::move(on_written));
  }
  virtual bool takes_pipes() const { return is_open() && link_->takes_pipes(); }
  void send_piped(const wire::Envelope& data, wire::Piped body);
  void send_bare(const wire::Id& id, std::string bytes);
  void send_raw(std::string bytes, std::function<void()> on_written = {});

 protected:
  /// `budget` may be null.
  Session(std::unique_ptr<wire::Dialect> dialect, std::shared_ptr<wire::MemoryBudget> budget);

  virtual void on_start() = 0;
  virtual std::size_t max_frame_bytes() const { return wire::max_frame_bytes; }
  virtual std::size_t max_weight() const = 0;

  /// These two are the session's own dialect, and its outbox.
  virtual void decode(std::string_view frame, wire::Message& message);
  virtual void route(const wire::Envelope& envelope, const json::value* payload, std::string&& body,
                     std::function<void()> on_written);

  /// While this holds, no new message is read.
  virtual bool is_backlogged() const { return false; }

  /// Says whether to leave `message` unread for now. If so, `is_backlogged` holds until its turn.
  virtual bool defers(const wire::Message& /*message*/) { return false; }

  /// Says whether to read the body of `message`. If not, the message is dropped with it.
  virtual bool wants_body(const wire::Message& message, std::size_t length) = 0;
  virtual void on_message(wire::Message& message, std::string&& body) = 0;

  /// Bytes have come, and every whole message among them has been acted on.
  virtual void on_received(std::size_t count) = 0;

  /// The next piece of the last message's trailer, for the taking.
  virtual void on_trailer(std::string& /*bytes*/) {}

  /// The peer broke the protocol, or one of those above threw. Reading has stopped for good.
  virtual void on_violation(const Error& error, const std::optional<wire::Id>& id) = 0;

  /// A stream that found no room in the outbox may try again. Its call may be over.
  virtual void on_room(const wire::Id& id) = 0;

  /// A batch was written.
  virtual void on_written() {}

  /// Does whatever is due. `next_due` says when that will next be something.
  virtual void on_time(Time now) = 0;
  virtual Time next_due() const = 0;

  void wake_by(Time time);

  /// See `Link::write_now`.
  void write_now();

  /// Reads on, if a backlog had stopped that and is gone.
  void check_backlog();
  void stop_reading() { intake_ = Intake::stopped; }
  void close();

  /// Whether a silence now is the peer's doing, and whether it falls inside a message.
  bool is_listening() const { return intake_ == Intake::reading || intake_ == Intake::starved; }
  bool inside_message() const { return message_ || reader_.inside_frame(); }

  Time last_input() const { return last_input_; }
  std::uint64_t bytes_written() const { return bytes_written_; }

  /// When the peer last took a byte, or was first offered one after taking all there was.
  Time last_output() const { return last_output_; }

  /// When the peer last made room in a full socket, which a dead one cannot do.
  Time last_drained() const { return last_drained_; }

 private:
  enum class Intake : std::uint8_t { reading, backlogged, starved, stopped };
  enum class Frame : std::uint8_t { undecided, gathering, skipping };

  template <class Push>
  void queue(Push push);

  void begin_writing();
  void read_messages();
  bool read_frame();
  bool decide(std::size_t length);
  bool read_message();
  void deliver(wire::Message& message, std::string&& body);
  void forget_message();
  void resume();

  Link* link_ = nullptr;
  std::shared_ptr<wire::MemoryBudget> budget_;
  std::unique_ptr<wire::Dialect> dialect_;
  wire::FrameReader reader_;
  wire::SendQueue send_queue_;

  Intake intake_ = Intake::reading;
  Frame frame_ = Frame::undecided;
  std::optional<wire::Message> message_;  // Between frames, one that waits for its body.
  wire::MemoryReservation message_share_;
  std::uint64_t trailer_left_ = 0;
  std::uint64_t bytes_written_ = 0;

  Time last_input_;
  Time last_output_;
  Time last_drained_;
};

}  // namespace bellhop::rpc
