#pragma once

#include "os/socket.hpp"
#include "transport/firecracker.hpp"

#include <bellhop/address.hpp>
#include <bellhop/error.hpp>

#include <boost/asio/steady_timer.hpp>

#include <array>
#include <functional>
#include <memory>

namespace bellhop::transport {

/// One attempt to get a socket that leads to a server. It has no timeout of its own.
class Dial : public std::enable_shared_from_this<Dial> {
 public:
  /// `early` is whatever the server sent that was read along with the VMM's answer.
  using OnSocket = std::function<void(Socket socket, std::string_view early)>;
  using OnFailure = std::function<void(const Error& error)>;

  Dial(const asio::any_io_executor& executor, Address address, OnSocket on_socket,
       OnFailure on_failure);

  /// One of the two is called later, unless `abort` comes first.
  void start();
  void abort();

  ConnectStep step() const {
    return request_line_.empty() ? ConnectStep::socket : ConnectStep::vmm;
  }

  /// Whether it waits for the server to accept earlier connections.
  bool found_backlog_full() const { return found_backlog_full_; }

 private:
  template <class Next>
  auto then(Next next);

  void connect();
  void on_connected();
  void send_request_line();
  void read_answer();
  void take_answer();
  void fail(const Error& error);
  Error explain(boost::system::error_code error) const;

  Address address_;
  Socket socket_;
  asio::steady_timer backlog_pause_;
  OnSocket on_socket_;
  OnFailure on_failure_;
  bool aborted_ = false;
  bool found_backlog_full_ = false;
  std::string request_line_;
  std::array<char, firecracker::max_reply_bytes> answer_{};
  std::size_t answer_size_ = 0;
};

/// For an error message: "socket", "CONNECT", "hello" or "auth".
std::string_view name_of(ConnectStep step);

}  // namespace bellhop::transport
