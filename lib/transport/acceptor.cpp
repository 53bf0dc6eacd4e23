#include "transport/acceptor.hpp"

#include "support/posix.hpp"
#include "transport/endpoint.hpp"

namespace bellhop::transport {

using namespace std::chrono_literals;

Acceptor::Acceptor(const asio::any_io_executor& executor, std::unique_ptr<ListeningSocket> listener)
    : family_(Endpoint(listener->address()).family()),
      socket_(adopt_socket(executor, family_, listener->take_descriptor())),
      listener_(std::move(listener)),
      pause_(executor) {}

void Acceptor::start(OnPeer on_peer, OnTrouble on_trouble) {
  on_peer_ = std::move(on_peer);
  on_trouble_ = std::move(on_trouble);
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

void Acceptor::accept() {
  if (!listener_) return;
  try {
    // Not Asio's accept, whose sockets are not close-on-exec.
    Fd fd(::accept4(socket_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (fd) {
      Credentials caller = identify_peer(fd.get(), listener_->address().kind());
      on_peer_(adopt_socket(socket_.get_executor(), family_, std::move(fd)), std::move(caller));
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
      throw_errno("accept on", listener_->address().str());
    }
    in_trouble_ = false;
    wait();
  } catch (const boost::system::system_error& error) {
    // Out of descriptors, the socket stays readable, and trying again at once would spin.
    if (!std::exchange(in_trouble_, true)) on_trouble_(error.what());
    pause_.expires_after(50ms);
    pause_.async_wait([self = shared_from_this()](boost::system::error_code) { self->accept(); });
  }
}

}  // namespace bellhop::transport
