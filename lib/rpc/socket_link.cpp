#include "rpc/socket_link.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <poll.h>

#include <vector>

namespace bellhop::rpc {
namespace {

using boost::system::error_code;

constexpr std::chrono::seconds between_looks(1);

/// Kept alive by its pending operations.
class SocketLink final : public Link, public std::enable_shared_from_this<SocketLink> {
 public:
  SocketLink(std::shared_ptr<Session> session, transport::Socket socket)
      : session_(std::move(session)), socket_(std::move(socket)), timer_(socket_.get_executor()) {}
  SocketLink(const SocketLink&) = delete;
  SocketLink& operator=(const SocketLink&) = delete;
  ~SocketLink() override { session_->detach(); }

  void start(std::string_view early) {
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
    if (std::exchange(writing_, true)) return;
    asio::post(socket_.get_executor(), [self = shared_from_this()] { self->write(); });
  }

  /// Most deadlines are never reached, so the timer only ever moves closer. When it fires for one
  /// that is gone, the session names the next.
  void wake_by(Time time) override {
    if (time >= armed_for_) return;
    armed_for_ = time;
    timer_.expires_at(time);
    timer_.async_wait([self = shared_from_this()](error_code error) {
      if (error || !self->socket_.is_open()) return;
      self->armed_for_ = never;
      self->session_->on_timer();
      self->watch_for_hang_up();
    });
  }

  void close() override {
    socket_ = transport::Socket(timer_.get_executor());
    timer_.cancel();
  }

 private:
  void read() {
    if (reading_) return;
    if (!session_->wants_input()) {
      if (socket_.is_open()) look_later();
      return;
    }
    reading_ = true;
    const std::span<char> space = session_->input_space();
    socket_.async_read_some(asio::buffer(space.data(), space.size()),
                            [self = shared_from_this()](error_code error, std::size_t count) {
                              self->on_read(error, count);
                            });
  }

  /// While reading is paused, this is also what keeps the link alive. It polls, since Asio cannot
  /// wait for a hang-up alone.
  void watch_for_hang_up() {
    if (reading_ || !socket_.is_open()) return;
    pollfd peer{socket_.native_handle(), POLLRDHUP, 0};
    if (now() < next_look_) {
      wake_by(next_look_);
    } else if (::poll(&peer, 1, 0) > 0 && (!writing_ || !can_still_write())) {
      lose(asio::error::eof);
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
    // Answers to this input are written right after it, with no trip through the scheduler.
    const bool was_writing = std::exchange(writing_, true);
    session_->on_input(count);
    if (!was_writing) write();
    read();
    if (write_error_ && !reading_ && socket_.is_open()) lose(write_error_);
  }

  void write() {
    buffers_.clear();
    if (socket_.is_open()) {
      for (const std::string_view piece : session_->output())
        buffers_.push_back(asio::buffer(piece));
    }
    if (buffers_.empty()) {
      writing_ = false;
      return;
    }
    socket_.async_write_some(std::span<const asio::const_buffer>(buffers_),
                             [self = shared_from_this()](error_code error, std::size_t count) {
                               self->on_write(error, count);
                             });
  }

  void on_write(error_code error, std::size_t count) {
    if (!socket_.is_open()) return;
    if (!error) {
      session_->on_output(count);
      write();
    } else if (reading_) {
      write_error_ = error;  // A peer that hung up may have said why, and the reader will get it.
    } else {
      lose(error);
    }
  }

  void lose(error_code error) {
    const bool hung_up = error == asio::error::eof || error == asio::error::broken_pipe;
    session_->on_lost(hung_up ? "the other side hung up" : error.message());
  }

  std::shared_ptr<Session> session_;
  transport::Socket socket_;
  asio::steady_timer timer_;
  std::vector<asio::const_buffer> buffers_;
  Time armed_for_ = never;
  Time next_look_;
  error_code write_error_;
  bool reading_ = false;
  bool writing_ = false;
};

}  // namespace

void run_on_socket(std::shared_ptr<Session> session, transport::Socket socket,
                   std::string_view early) {
  std::make_shared<SocketLink>(std::move(session), std::move(socket))->start(early);
}

}  // namespace bellhop::rpc
