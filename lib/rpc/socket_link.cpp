#include "rpc/socket_link.hpp"

#include "rpc/strand.hpp"

#include <boost/asio/steady_timer.hpp>

#include <poll.h>

#include <functional>
#include <vector>

namespace bellhop::rpc {
namespace {

using boost::system::error_code;
using namespace std::string_literals;

constexpr std::chrono::seconds between_looks(1);

// A write fails with ENOMEM if the kernel cannot allocate its packet. The socket stays usable, and
// no event says when to try again.
constexpr Duration no_memory_pause(10);
constexpr int max_no_memory_failures = 500;

/// Kept alive by its pending operations. Where the socket has a `Strand`, they run beneath that,
/// and enter it as they complete.
class SocketLink final : public Link, public std::enable_shared_from_this<SocketLink> {
 public:
  SocketLink(std::shared_ptr<Session> session, Socket socket)
      : session_(std::move(session)),
        strand_(Strand::inside(socket.get_executor())),
        socket_(strand_ ? move_to(strand_->beneath(), std::move(socket)) : std::move(socket)),
        later_(asio::require(socket_.get_executor(), asio::execution::blocking_t::never)),
        timer_(socket_.get_executor()),
        max_write_bytes_(max_write_bytes(socket_)) {}
  SocketLink(const SocketLink&) = delete;
  SocketLink& operator=(const SocketLink&) = delete;
  ~SocketLink() override { session_->detach(); }

  void start(std::string_view early) {
    prepare_for_traffic(socket_);
    session_->attach(*this);
    if (!early.empty()) {
      const std::span<char> space = session_->input_space();
      session_->on_input(early.copy(space.data(), space.size()));
    }
    read();
  }

  Time now() const override { return Clock::now(); }
  void resume_reading() override { read(); }

  void flush() override {
    if (!is_full_ && !std::exchange(turn_is_due_, true)) post_turn();
  }

  void write_now() override {
    if (is_full_ || !socket_.is_open()) return;
    buffers_.clear();
    for (const std::string_view piece : session_->output()) buffers_.push_back(asio::buffer(piece));
    const std::span<const asio::const_buffer> buffers(buffers_);
    const wire::Piped& tail = session_->piped_output();
    error_code error;
    if (!buffers.empty()) {
      const std::size_t count = write_some(socket_, buffers, max_write_bytes_, error);
      if (!on_write(error, count, asio::buffer_size(buffers))) return;
    }
    if (tail.size == 0) return;
    const std::size_t count =
        splice_some(socket_, tail.pipe->read_end, tail.size, max_write_bytes_, error);
    on_write(error, count, tail.size);
  }

  bool takes_pipes() const override { return splices_well(socket_); }

  /// Most deadlines are never reached, so the timer only ever moves closer. When it fires for one
  /// that is gone, the session names the next.
  void wake_by(Time time) override {
    if (time >= armed_for_) return;
    armed_for_ = time;
    timer_.expires_at(time);
    timer_.async_wait(then(&SocketLink::on_timer));
  }

  void close() override {
    socket_ = Socket(timer_.get_executor());
    timer_.cancel();
  }

  /// An exception, as from an allocation or a user's callback, leaves the session between two
  /// states. So it ends this connection, and frees its place.
  template <class... Arguments>
  void guard(void (SocketLink::*step)(Arguments...), Arguments... arguments) {
    try {
      (this->*step)(arguments...);
    } catch (const std::exception& error) {
      session_->on_lost("an exception was thrown: "s + error.what());
    } catch (...) {
      session_->on_lost("something was thrown that is not a std::exception");
    }
  }

 private:
  /// A completion handler that takes `step` on the session's strand, if it has one.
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
    armed_for_ = never;

    // A socket signals room only once most of its buffer is free, which on a slow connection takes
    // longer than a peer may stay silent. A write finds room much sooner.
    const bool retries_write = std::exchange(waits_for_memory_, false) || waits_for_room_;
    if (retries_write) resume_writing();
    session_->on_timer();
    watch_for_hang_up();
  }

  void read() {
    if (reading_) return;
    if (!session_->wants_input()) {
      if (socket_.is_open()) look_later();
      return;
    }
    reading_ = true;
    const std::span<char> space = session_->input_space();
    socket_.async_read_some(asio::buffer(space.data(), space.size()), then(&SocketLink::on_read));
  }

  /// While reading is paused, this is also what keeps the link alive. It polls, since Asio cannot
  /// wait for a hang-up alone.
  void watch_for_hang_up() {
    if (reading_ || turn_is_due_ || !socket_.is_open()) return;
    pollfd peer{socket_.native_handle(), POLLRDHUP, 0};
    if (now() < next_look_) {
      wake_by(next_look_);
    } else if (::poll(&peer, 1, 0) > 0 && (!is_full_ || !can_still_write())) {
      lose((peer.revents & POLLERR) != 0 ? error_code(asio::error::connection_reset)
                                         : asio::error::eof);
    } else {
      look_later();
    }
  }

  /// On vsock, a hang-up does not wake a write that waits for room.
  bool can_still_write() {
    return ::send(socket_.native_handle(), "", 0, MSG_DONTWAIT | MSG_NOSIGNAL) == 0 ||
           errno == EAGAIN;
  }

  /// Not at once, so that a brief pause does not cost a peer the last that it sent.
  void look_later() {
    next_look_ = now() + between_looks;
    wake_by(next_look_);
  }

  void on_read(error_code error, std::size_t count) {
    reading_ = false;
    if (!socket_.is_open()) return;
    if (error) {
      lose(error);
      return;
    }
    const bool was_due = std::exchange(turn_is_due_, true);
    session_->on_input(count);
    if (was_due) return;
    // Answers leave with no trip through the scheduler. Without any, the input has woken callers,
    // and what they say next should not wait behind a read that would find nothing.
    session_->send_queue().empty() ? post_turn() : take_turn();
  }

  void post_turn() { later_.execute(then(&SocketLink::take_turn)); }

  /// Writes one batch at most, so that a fast reader cannot keep the loop to itself.
  void take_turn() {
    write_now();
    turn_is_due_ = false;
    if (socket_.is_open() && !session_->send_queue().empty()) flush();
    read();
    if (!write_error_ || !socket_.is_open()) return;
    // A peer that hung up may have said why, and a read that is under way will get that first.
    const bool hung_up = write_error_ == asio::error::broken_pipe ||
                         write_error_ == asio::error::connection_reset ||
                         write_error_ == asio::error::not_connected;
    if (!hung_up || !reading_) lose(write_error_);
  }

  /// Gives false unless all that was offered is written, and the socket can take more.
  bool on_write(error_code error, std::size_t count, std::size_t offered) {
    if (count > 0) no_memory_failures_ = 0;
    if (error == asio::error::no_memory && ++no_memory_failures_ < max_no_memory_failures) {
      is_full_ = waits_for_memory_ = true;
      wake_by(now() + no_memory_pause);
    } else if (error && error != asio::error::would_block) {
      write_error_ = error;
      flush();  // For a turn, which acts on it.
      is_full_ = true;
    } else if (count < offered) {
      is_full_ = true;
      if (!std::exchange(waits_for_room_, true)) {
        socket_.async_wait(Socket::wait_write, then(&SocketLink::on_room));
      }
    }
    if (count > 0) session_->on_output(count);
    return !is_full_ && socket_.is_open();
  }

  void on_room(error_code /*error*/) {
    waits_for_room_ = false;
    resume_writing();
  }

  void resume_writing() {
    if (write_error_) return;
    is_full_ = false;
    if (!std::exchange(turn_is_due_, true)) take_turn();
  }

  void lose(error_code error) {
    const bool hung_up = error == asio::error::eof || error == asio::error::broken_pipe;
    // A snapshot resets a guest's vsock without a word to the host, and closing it then sends
    // nothing either. A shutdown is still sent, and makes the VMM close the host's end.
    if (!hung_up) ::shutdown(socket_.native_handle(), SHUT_RDWR);
    session_->on_lost(hung_up ? "the other side hung up" : error.message());
  }

  std::shared_ptr<Session> session_;
  std::optional<Strand> strand_;
  Socket socket_;
  asio::any_io_executor later_;
  asio::steady_timer timer_;
  std::size_t max_write_bytes_;
  std::vector<asio::const_buffer> buffers_;
  Time armed_for_ = never;
  Time next_look_;
  error_code write_error_;
  int no_memory_failures_ = 0;  // In a row.
  bool waits_for_memory_ = false;
  bool waits_for_room_ = false;
  bool reading_ = false;
  bool is_full_ = false;
  bool turn_is_due_ = false;
};

}  // namespace

void run_on_socket(std::shared_ptr<Session> session, Socket socket, std::string_view early) {
  const auto link = std::make_shared<SocketLink>(std::move(session), std::move(socket));
  link->guard(&SocketLink::start, early);
}

}  // namespace bellhop::rpc
