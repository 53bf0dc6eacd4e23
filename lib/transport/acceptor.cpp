#include "transport/acceptor.hpp"

#include "os/endpoint.hpp"
#include "os/posix.hpp"

namespace bellhop::transport {
namespace {

using namespace std::chrono_literals;

bool is_transient(int reason) {
  return reason == EAGAIN || reason == EINTR || reason == ECONNABORTED;
}

}  // namespace

Acceptor::Acceptor(const asio::any_io_executor& executor, std::unique_ptr<ListeningSocket> listener)
    : family_(Endpoint(listener->address()).family()),
      socket_(adopt_socket(executor, family_, listener->take_descriptor())),
      listener_(std::move(listener)),
      pause_(executor) {}

void Acceptor::start(OnPeer on_peer, OnExcess on_excess, OnError on_error) {
  on_peer_ = std::move(on_peer);
  on_excess_ = std::move(on_excess);
  on_error_ = std::move(on_error);
  wait();
}

void Acceptor::close() {
  listener_.reset();
  socket_.close();
  pause_.cancel();
}

std::unique_ptr<ListeningSocket> Acceptor::release() {
  listener_->give_back(Fd(socket_.release()));
  pause_.cancel();
  return std::move(listener_);
}

void Acceptor::wait() {
  socket_.async_wait(Socket::wait_read,
                     [self = shared_from_this()](boost::system::error_code) { self->accept(); });
}

/// Not Asio's accept, whose sockets are not close-on-exec.
Fd Acceptor::next_connection() {
  return Fd(::accept4(socket_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

/// Gives false if even that takes a descriptor which is not to be had.
bool Acceptor::refuse_one() {
  bool is_done = false;
  spare_.lend([&] {
    const Fd fd = next_connection();
    is_done = fd || is_transient(errno);
    if (fd) on_excess_(fd.get());
  });
  return is_done;
}

void Acceptor::accept() {
  if (!listener_) return;
  try {
    spare_.restock();
    Fd fd = next_connection();
    const int reason = errno;
    if (fd) {
      Credentials caller = identify_peer(fd.get());
      on_peer_(adopt_socket(socket_.get_executor(), family_, std::move(fd)), std::move(caller));
    } else if (is_out_of_descriptors(reason) ? !refuse_one() : !is_transient(reason)) {
      throw Error::from_errno(reason, "accept on " + listener_->address().str());
    }
    is_failing_ = false;
    wait();
  } catch (const boost::system::system_error& error) {
    // The socket stays readable, and trying again at once would spin.
    if (!std::exchange(is_failing_, true)) on_error_(error.what());
    pause_.expires_after(50ms);
    pause_.async_wait([self = shared_from_this()](boost::system::error_code) { self->accept(); });
  }
}

}  // namespace bellhop::transport
