#include "rpc/connection.hpp"

namespace bellhop::rpc {
namespace {

/// How soon a connection that waits for memory tries again.
constexpr Duration memory_retry_interval(10);

/// Once this much output has gathered, it is written before more input is handled. Both ends of the
/// connection are then busy at once.
constexpr std::size_t early_write_bytes = 2048;
/// On vsock each write is a packet and an interrupt, which cost more than that gains.
constexpr std::size_t vsock_early_write_bytes = 16 << 10;

/// On its way to a guest, a ping already waits behind the 256 KiB that the guest's socket holds.
constexpr std::size_t vsock_upload_piece_bytes = 64 << 10;

}  // namespace

Connection::Connection(wire::Role role, std::shared_ptr<MemoryBudget> budget)
    : role_(role),
      budget_(std::move(budget)),
      framer_(role, budget_.get()),
      send_queue_(budget_.get()) {}

void Connection::attach(Link& link) {
  link_ = &link;
  const bool crosses_vsock = link.crosses_vsock();
  early_write_bytes_ = crosses_vsock ? vsock_early_write_bytes : early_write_bytes;
  if (crosses_vsock && role_ == wire::Role::client) {
    send_queue_.set_piece_bytes(vsock_upload_piece_bytes);
  }
  last_input_ = last_output_ = last_drained_ = now();
  handler_->on_open();
  wake_by(handler_->next_timer());
}

void Connection::on_input(std::size_t count) {
  framer_.commit(count);
  bytes_read_ += count;
  last_input_ = now();
  is_in_on_input_ = true;
  handler_->on_readable();
  is_in_on_input_ = false;
  wake_by(handler_->next_timer());
}

void Connection::on_output(std::size_t count) {
  bytes_written_ += count;
  last_output_ = now();
  if (const auto calls = send_queue_.advance(count)) {
    while (const auto waiting = send_queue_.next_waiting_for_memory()) handler_->on_room(*waiting);
    for (const wire::Id& id : *calls) handler_->on_room(id);
    handler_->on_written();
  } else {
    last_drained_ = last_output_;
  }
  check_backlog();
}

void Connection::on_timer() {
  if (input_ == InputState::needs_memory) resume_reading();
  if (is_open()) handler_->on_timer(now());
  check_backlog();
}

bool Connection::may_read() {
  if (wants_input() && framer_.has_new_frame() && handler_->is_backlogged()) pause_reading();
  return wants_input();
}

Connection::Step Connection::next_message(wire::Framer::Limits limits) {
  const Step step = may_read() ? framer_.next(limits) : Step::need_input;
  return step == Step::need_memory ? wait_for_memory() : step;
}

Connection::Step Connection::next_frame(std::size_t max_frame_bytes) {
  const Step step = may_read() ? framer_.next_frame(max_frame_bytes) : Step::need_input;
  return step == Step::need_memory ? wait_for_memory() : step;
}

Connection::Step Connection::wait_for_memory() {
  input_ = InputState::needs_memory;
  wake_by(now() + memory_retry_interval);
  return Step::need_input;
}

void Connection::finish_message() {
  framer_.finish_message();
  if (send_queue_.small_backlog() >= early_write_bytes_) write_now();
}

void Connection::check_backlog() {
  if (is_open() && input_ == InputState::backlogged && !handler_->is_backlogged()) {
    last_input_ = now();  // The pause was this side's, so it does not count as the peer's silence.
    resume_reading();
  }
  wake_by(handler_->next_timer());
}

void Connection::resume_reading() {
  input_ = InputState::reading;
  handler_->on_readable();
  if (wants_input()) link_->resume_reading();
}

template <class Push>
void Connection::enqueue(Push push) {
  if (!is_open()) return;
  const bool was_empty = send_queue_.empty();
  push();
  if (!was_empty) return;

  last_output_ = now();
  link_->flush();
  if (!is_in_on_input_) wake_by(handler_->next_timer());
}

void Connection::push(const wire::Envelope& envelope, const wire::Payload& payload,
                      std::string&& body, std::function<void()>&& on_written) {
  enqueue([&] {
    const std::size_t body_bytes =
        envelope.shared_body ? envelope.shared_body->size() : body.size();
    send_queue_.push(envelope, payload, std::move(body), std::move(on_written));
    if (send_observer_) send_observer_(envelope, payload, body_bytes);
  });
}

void Connection::send_piped(const wire::Envelope& data, PipedBytes body) {
  enqueue([&] { send_queue_.push_piped(data, std::move(body)); });
}

void Connection::send_bare(const wire::Id& id, std::string bytes) {
  enqueue([&] { send_queue_.push_bare(id, std::move(bytes)); });
}

void Connection::send_raw(std::string bytes, std::function<void()> on_written) {
  enqueue([&] { send_queue_.push_raw(std::move(bytes), std::move(on_written)); });
}

void Connection::write_now() {
  if (is_open()) link_->write_now();
}

void Connection::write_eagerly() {
  if (is_open()) link_->write_eagerly();
}

void Connection::close() {
  stop_reading();
  if (is_open()) std::exchange(link_, nullptr)->close();
  send_queue_.clear();
}

}  // namespace bellhop::rpc
