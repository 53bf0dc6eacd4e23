#pragma once

#include "transport/admission.hpp"
#include "transport/listening_socket.hpp"
#include "transport/socket.hpp"

#include <boost/asio/steady_timer.hpp>

#include <functional>
#include <memory>

namespace bellhop::transport {

/// Accepts connections on one listener until it is closed.
class Acceptor : public std::enable_shared_from_this<Acceptor> {
 public:
  using OnPeer = std::function<void(Socket socket, Credentials caller)>;
  using OnTrouble = std::function<void(std::string_view trouble)>;

  Acceptor(const asio::any_io_executor& executor, std::unique_ptr<ListeningSocket> listener);

  void start(OnPeer on_peer, OnTrouble on_trouble);
  void close();

  /// Ends as `close` does, and gives the listener back, still open.
  std::unique_ptr<ListeningSocket> release();

  /// Until it is closed.
  ListeningSocket& listener() const { return *listener_; }

 private:
  void wait();
  void accept();

  int family_;
  Socket socket_;
  std::unique_ptr<ListeningSocket> listener_;  // After the socket, so its file goes first.
  asio::steady_timer pause_;
  OnPeer on_peer_;
  OnTrouble on_trouble_;
  bool in_trouble_ = false;
};

}  // namespace bellhop::transport
