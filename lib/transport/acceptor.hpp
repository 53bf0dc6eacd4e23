#pragma once

#include "os/socket.hpp"
#include "os/spare_descriptors.hpp"
#include "transport/listening_socket.hpp"
#include "transport/peer_check.hpp"

#include <boost/asio/steady_timer.hpp>

#include <functional>
#include <memory>

namespace bellhop::transport {

/// Accepts connections on one listener until it is closed.
class Acceptor : public std::enable_shared_from_this<Acceptor> {
 public:
  using OnPeer = std::function<void(Socket socket, Credentials caller)>;
  using OnError = std::function<void(std::string_view message)>;

  /// Gets a connection that there is no descriptor to keep, just before it is closed.
  using OnExcess = std::function<void(int socket)>;

  Acceptor(const asio::any_io_executor& executor, std::unique_ptr<ListeningSocket> listener);

  void start(OnPeer on_peer, OnExcess on_excess, OnError on_error);
  void close();

  /// Ends as `close` does, and gives the listener back, still open.
  std::unique_ptr<ListeningSocket> release();

  /// Until it is closed.
  ListeningSocket& listener() const { return *listener_; }

 private:
  void wait();
  void accept();
  Fd next_connection();
  bool refuse_one();

  int family_;
  Socket socket_;
  std::unique_ptr<ListeningSocket> listener_;  // After the socket, so its file goes first.
  asio::steady_timer pause_;
  SpareDescriptors spare_{1};
  OnPeer on_peer_;
  OnExcess on_excess_;
  OnError on_error_;
  bool is_failing_ = false;
};

}  // namespace bellhop::transport
