#include "rpc/socket_link.hpp"

#include "rpc/strand.hpp"
#include "support/wake_timer.hpp"

#include <poll.h>

#include <functional>
#include <vector>

namespace bellhop::rpc {
namespace {

using boost::system::error_code;

/// Room for a stream's next piece while the peer reads the last. More only delays a ping.
constexpr int send_buffer_bytes = 256 << 10;
/// A VMM reads far more slowly, and the guest has a buffer of its own.
constexpr int vmm_send_buffer_bytes = 32 << 10;

constexpr std::chrono::seconds hang_up_poll_interval(1);

// A write fails with ENOMEM if the kernel cannot allocate its packet. The socket stays usable, and
// no event says when to try again.
constexpr Duration no_memory_pause(10);
constexpr int max_no_memory_failures = 500;

/// A link over a socket. Its pending operations keep it alive. If the socket's executor is a
/// `Strand`, they run on the executor beneath that, which is faster, and enter the strand as they
/// complete.
class SocketLink final : public Link, public std::enable_shared_from_this<SocketLink> {
 public:
  SocketLink(std::shared_ptr<Connection> connection, Socket socket, Route route)
      : connection_(std::move(connection)),
        strand_(Strand::inside(socket.get_executor())),
        socket_(strand_ ? move_to(strand_->inner_executor(), std::move(socket))
                        : std::move(socket)),
        post_executor_(asio::require(socket_.get_executor(), asio::execution::blocking_t::never)),
        timer_(socket_.get_executor()),
        max_write_bytes_(max_write_bytes(socket_)),
        route_(route) {}
  SocketLink(const SocketLink&) = delete;
  SocketLink& operator=(const SocketLink&) = delete;
  ~SocketLink() override { connection_->detach(); }

  void start(std::string_view early) {
    socket_.non_blocking(true);
    set_send_buffer(socket_,
                    route_ == Route::through_vmm ? vmm_send_buffer_bytes : send_buffer_bytes);
    connection_->attach(*this);
    if (!early.empty()) {
      const std::span<char> space = connection_->input_space();
      connection_->on_input(early.copy(space.data(), space.size()));
    }
    read();
  }

  Time now() const override { return Clock::now(); }
  void resume_reading() override { read(); }

  void flush() override {
    if (can_write() && !std::exchange(is_write_due_, true)) post_write();
  }

  void write_now() override {
    if (!can_write() || !socket_.is_open()) return;
    buffers_.clear();
    for (const std::string_view piece : connection_->output()) {
      buffers_.push_back(asio::buffer(piece));
    }
    const std::span<const asio::const_buffer> buffers(buffers_);
    const PipedBytes& tail = connection_->piped_output();
    error_code error;
    if (!buffers.empty()) {
      const std::size_t count = write_some(socket_, buffers, max_write_bytes_, error);
      if (!on_write(error, count, asio::buffer_size(buffers))) return;
    }
    if (tail.size == 0) return;
    const std::size_t count =
        splice_some(socket_, tail.descriptor, tail.size, max_write_bytes_, error);
    on_write(error, count, tail.size);
  }

  void write_eagerly() override {
    write_now();
    if (route_ != Route::through_vmm || write_state_ != WriteState::socket_full) return;
    set_send_buffer(socket_, send_buffer_bytes);
    write_state_ = WriteState::ready;
    write_now();
    set_send_buffer(socket_, vmm_send_buffer_bytes);
    if (!connection_->send_queue().empty()) flush();
  }

  bool crosses_vsock() const override { return route_ == Route::through_vmm || is_vsock(socket_); }
  bool takes_pipes() const override { return splices_well(socket_); }

  void wake_by(Time time) override {
    timer_.wake_by(time, [this] { return then(&SocketLink::on_timer); });
  }

  void close() override {
    socket_ = Socket(socket_.get_executor());
    timer_.cancel();
  }

  template <class... Arguments>
  void guard(void (SocketLink::*step)(Arguments...), Arguments... arguments) {
    run_guarded(*connection_, [&] { (this->*step)(arguments...); });
  }

 private:
  enum class WriteState : std::uint8_t {
    ready,
    socket_full,
    no_memory,  // The kernel's, for a packet.
    failed,
  };

  bool can_write() const { return write_state_ == WriteState::ready; }

  /// A completion handler that takes `step` on the connection's strand, if it has one.
  template <class... Arguments>
  struct Then {
    std::shared_ptr<SocketLink> link;
    void (SocketLink::*step)(Arguments...);

    void operator()(Arguments... arguments) {
      // The link goes with the step, since it may end there, and must not end off the strand.
      if (const std::optional<Strand> strand = link->strand_) {
        strand->enter([link = std::move(link), step = step, arguments...] {
          link->guard(step, arguments...);
        });
      } else {
        link->guard(step, arguments...);
      }
    }
  };

  template <class... Arguments>
  Then<Arguments...> then(void (SocketLink::*step)(Arguments...)) {
    return {shared_from_this(), step};
  }

  void on_timer(error_code error) {
    if (error || !socket_.is_open()) return;
    timer_.on_fired();

    // A socket signals room only once most of its buffer is free, which on a slow connection takes
    // longer than a peer may stay silent. A write finds room much sooner.
    if (!can_write()) resume_writing();
    connection_->on_timer();
    watch_for_hang_up();
  }

  void read() {
    if (is_reading_) return;
    if (!connection_->wants_input()) {
      if (socket_.is_open()) schedule_hang_up_poll();
      return;
    }
    is_reading_ = true;
    const std::span<char> space = connection_->input_space();
    socket_.async_read_some(asio::buffer(space.data(), space.size()), then(&SocketLink::on_read));
  }

  /// While reading is paused, this is also what keeps the link alive. It polls, since Asio cannot
  /// wait for a hang-up alone.
  void watch_for_hang_up() {
    if (is_reading_ || is_write_due_ || !socket_.is_open()) return;
    pollfd peer{socket_.native_handle(), POLLRDHUP, 0};
    if (now() < next_hang_up_poll_) {
      wake_by(next_hang_up_poll_);
    } else if (::poll(&peer, 1, 0) > 0 && (can_write() || !can_still_write())) {
      lose((peer.revents & POLLERR) != 0 ? error_code(asio::error::connection_reset)
                                         : asio::error::eof);
    } else {
      schedule_hang_up_poll();
    }
  }

  /// On vsock, a hang-up does not wake a write that waits for room.
  bool can_still_write() {
    return ::send(socket_.native_handle(), "", 0, MSG_DONTWAIT | MSG_NOSIGNAL) == 0 ||
           errno == EAGAIN;
  }

  /// Not at once, so that a brief pause does not cost a peer the last that it sent.
  void schedule_hang_up_poll() {
    next_hang_up_poll_ = now() + hang_up_poll_interval;
    wake_by(next_hang_up_poll_);
  }

  void on_read(error_code error, std::size_t count) {
    is_reading_ = false;
    if (!socket_.is_open()) return;
    if (error) {
      // After a half-close, the peer can still read the answers that are already queued.
      if (error == asio::error::eof && !connection_->send_queue().empty()) write_now();
      if (socket_.is_open()) lose(error);
      return;
    }
    const bool was_due = std::exchange(is_write_due_, true);
    connection_->on_input(count);
    if (was_due) return;
    // Answers are written at once. If there are none, the input has woken callers. They run first,
    // so that their next requests do not wait behind a read that would find nothing.
    connection_->send_queue().empty() ? post_write() : write_then_read();
  }

  void post_write() { post_executor_.execute(then(&SocketLink::write_then_read)); }

  /// Writes one batch at most, so that a fast reader cannot keep the loop to itself.
  void write_then_read() {
    write_now();
    is_write_due_ = false;
    if (socket_.is_open() && !connection_->send_queue().empty()) flush();
    read();
    if (!write_error_ || !socket_.is_open()) return;
    // A peer that hung up may have said why, and a read that is under way will get that first.
    const bool hung_up = write_error_ == asio::error::broken_pipe ||
                         write_error_ == asio::error::connection_reset ||
                         write_error_ == asio::error::not_connected;
    if (!hung_up || !is_reading_) lose(write_error_);
  }

  /// Gives false unless all that was offered is written, and the socket can take more.
  bool on_write(error_code error, std::size_t count, std::size_t offered) {
    if (count > 0) no_memory_failures_ = 0;
    if (error == asio::error::no_memory && ++no_memory_failures_ < max_no_memory_failures) {
      write_state_ = WriteState::no_memory;
      wake_by(now() + no_memory_pause);
    } else if (error && error != asio::error::would_block) {
      write_error_ = error;
      flush();  // So that `write_then_read` runs, and acts on the error.
      write_state_ = WriteState::failed;
    } else if (count < offered) {
      write_state_ = WriteState::socket_full;
      if (!std::exchange(has_pending_wait_, true)) {
        socket_.async_wait(Socket::wait_write, then(&SocketLink::on_room));
      }
    }
    if (count > 0) connection_->on_output(count);
    return can_write() && socket_.is_open();
  }

  void on_room(error_code /*error*/) {
    has_pending_wait_ = false;
    if (socket_.is_open()) connection_->on_writable();
    resume_writing();
  }

  void resume_writing() {
    if (write_state_ == WriteState::failed) return;
    write_state_ = WriteState::ready;
    if (!std::exchange(is_write_due_, true)) write_then_read();
  }

  void lose(error_code error) {
    const bool hung_up = error == asio::error::eof || error == asio::error::broken_pipe;
    // A snapshot resets a guest's vsock without telling the host, and closing it then sends
    // nothing either. A shutdown is still sent, and makes the VMM close the host's end.
    if (!hung_up) ::shutdown(socket_.native_handle(), SHUT_RDWR);
    connection_->on_lost(hung_up ? "the other side hung up" : error.message());
  }

  std::shared_ptr<Connection> connection_;
  std::optional<Strand> strand_;
  Socket socket_;
  asio::any_io_executor post_executor_;
  WakeTimer timer_;
  std::size_t max_write_bytes_;
  Route route_;
  std::vector<asio::const_buffer> buffers_;
  Time next_hang_up_poll_;
  WriteState write_state_ = WriteState::ready;
  error_code write_error_;
  int no_memory_failures_ = 0;  // In a row.
  bool has_pending_wait_ = false;
  bool is_reading_ = false;
  bool is_write_due_ = false;
};

}  // namespace

void run_on_socket(std::shared_ptr<Connection> connection, Socket socket, std::string_view early,
                   Route route) {
  const auto link = std::make_shared<SocketLink>(std::move(connection), std::move(socket), route);
  link->guard(&SocketLink::start, early);
}

}  // namespace bellhop::rpc
