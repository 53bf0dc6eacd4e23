#pragma once

#include "rpc/link.hpp"
#include "rpc/message_sink.hpp"
#include "wire/framer.hpp"
#include "wire/send_queue.hpp"

#include <memory>

namespace bellhop::rpc {

/// Frames over a transport, at either end: a `Framer` for input and a `SendQueue` for output.
///
/// It has no socket and no clock. A `Link` drives it from below, and its `Handler` gives the
/// messages their meaning.
class Connection : public MessageSink {
 public:
  /// The protocol that runs on a connection.
  class Handler {
   public:
    Handler() = default;
    Handler(const Handler&) = delete;
    Handler& operator=(const Handler&) = delete;
    virtual ~Handler() = default;

    virtual void on_open() {}
    /// There may be input to take with `next_message`.
    virtual void on_readable() = 0;
    /// While this is true, no new message is read.
    virtual bool is_backlogged() const = 0;
    /// A stream that found no room in the send queue may try again. Its call may be over.
    virtual void on_room(const wire::Id& /*id*/) {}
    /// A batch of output has been written.
    virtual void on_written() {}
    /// The socket was full, and has just signalled that the peer made room.
    virtual void on_writable() {}
    /// Does whatever is due. `next_timer` says when something next will be.
    virtual void on_timer(Time now) = 0;
    virtual Time next_timer() const = 0;
    /// The transport has failed or ended. The handler must call `close`.
    virtual void on_lost(std::string_view reason) = 0;
  };

  using Step = wire::Framer::Step;
  using SendObserver = std::function<void(const wire::Envelope& envelope,
                                          const wire::Payload& payload, std::size_t body_bytes)>;

  /// Buffers are charged to `budget`, which may be null. Set a handler before a link attaches.
  Connection(wire::Role role, std::shared_ptr<MemoryBudget> budget);

  void set_handler(Handler& handler) { handler_ = &handler; }
  /// `observer` sees each message that `send` has queued.
  void observe_sends(SendObserver observer) { send_observer_ = std::move(observer); }

  // For the link. It starts with `attach`, and calls `detach` if it is destroyed first.

  void attach(Link& link);
  void detach() { link_ = nullptr; }
  bool wants_input() const { return link_ != nullptr && input_ == InputState::reading; }
  std::span<char> input_space() { return framer_.space(); }
  void on_input(std::size_t count);
  std::span<const std::string_view> output() { return send_queue_.batch(); }
  const PipedBytes& piped_output() const { return send_queue_.batch_tail(); }
  void on_output(std::size_t count);
  void on_writable() { handler_->on_writable(); }
  void on_timer();
  void on_lost(std::string_view reason) { handler_->on_lost(reason); }

  // For the handler: input.

  /// The framer's next step. It gives `need_input` whenever reading cannot go on for now, and then
  /// arranges for another `on_readable`.
  Step next_message(wire::Framer::Limits limits);
  /// The same for `Framer::next_frame`.
  Step next_frame(std::size_t max_frame_bytes);
  wire::Framer& framer() { return framer_; }
  /// Frees the message that is complete, and writes the output so far if there is enough of it.
  void finish_message();
  /// Stops reading until `Handler::is_backlogged` is false.
  void pause_reading() { input_ = InputState::backlogged; }
  /// Resumes reading, if it is paused and the backlog has gone.
  void check_backlog();
  void stop_reading() { input_ = InputState::stopped; }

  // For the handler: output.

  const wire::SendQueue& send_queue() const { return send_queue_; }
  std::size_t ask_for_room(const wire::Id& id) final { return send_queue_.ask_for_room(id); }
  Connection* connection() final { return this; }
  bool takes_pipes() const { return is_open() && link_->takes_pipes(); }
  void send_piped(const wire::Envelope& data, PipedBytes body);
  void send_bare(const wire::Id& id, std::string bytes);
  void send_raw(std::string bytes, std::function<void()> on_written);
  void write_now();
  void write_eagerly();

  // For the handler: state and time.

  bool is_open() const { return link_ != nullptr; }
  void close();
  Time now() const { return link_->now(); }
  void wake_by(Time time) {
    if (is_open()) link_->wake_by(time);
  }

  /// Whether this side is waiting for input, so that a silence is the peer's.
  bool is_listening() const {
    return input_ == InputState::reading || input_ == InputState::needs_memory;
  }
  bool is_inside_message() const { return framer_.has_input(); }

  std::uint64_t bytes_read() const { return bytes_read_; }
  std::uint64_t bytes_written() const { return bytes_written_; }
  Time last_input() const { return last_input_; }
  /// When the peer last took a byte, or was first offered one after it had taken all.
  Time last_output() const { return last_output_; }
  /// When the peer last made room in a full socket, which a dead peer cannot do.
  Time last_drained() const { return last_drained_; }

 private:
  enum class InputState : std::uint8_t { reading, backlogged, needs_memory, stopped };

  void push(const wire::Envelope& envelope, const wire::Payload& payload, std::string&& body,
            std::function<void()>&& on_written) final;
  template <class Push>
  void enqueue(Push push);
  bool may_read();
  Step wait_for_memory();
  void resume_reading();

  wire::Role role_;
  Link* link_ = nullptr;
  Handler* handler_ = nullptr;
  std::shared_ptr<MemoryBudget> budget_;
  wire::Framer framer_;
  wire::SendQueue send_queue_;
  std::size_t early_write_bytes_ = 0;
  SendObserver send_observer_;
  InputState input_ = InputState::reading;
  bool is_in_on_input_ = false;  // That sets the timer as it ends, so nothing inside it needs to.
  std::uint64_t bytes_read_ = 0;
  std::uint64_t bytes_written_ = 0;
  Time last_input_;
  Time last_output_;
  Time last_drained_;
};

/// Runs one step of a link. An exception, from an allocation or a user's callback, leaves the
/// connection in an unknown state, so it ends the connection.
template <class Step>
void run_guarded(Connection& connection, Step step) {
  try {
    step();
  } catch (...) {
    connection.on_lost("an exception was thrown: " +
                       Error::from(std::current_exception()).message());
  }
}

}  // namespace bellhop::rpc
