#pragma once

#include "harness/folder.hpp"
#include "harness/loop.hpp"

#include <boost/asio/local/stream_protocol.hpp>

#include <random>

namespace bellhop::test {

/// A bad way to a Unix socket: it cuts each connection after a number of bytes, both ways counted
/// together, which it draws from a seeded range.
class FlakyProxy {
 public:
  FlakyProxy(Loop& loop, std::string target, std::size_t min_bytes, std::size_t max_bytes,
             unsigned seed = 1);
  FlakyProxy(const FlakyProxy&) = delete;
  FlakyProxy& operator=(const FlakyProxy&) = delete;
  ~FlakyProxy();

  std::string path() const { return folder_ / "cable.sock"; }
  int connections() const { return connections_; }

  /// What it has carried, both ways.
  std::size_t bytes() const { return *bytes_; }

  /// `action` runs as each connection after the first is made.
  void on_reconnect(std::function<void()> action) { on_reconnect_ = std::move(action); }

 private:
  asio::awaitable<void> accept_all();

  Loop& loop_;
  Folder folder_;
  std::string target_;
  std::minstd_rand random_;
  std::uniform_int_distribution<std::size_t> lifetimes_;
  asio::local::stream_protocol::acceptor acceptor_;
  int connections_ = 0;
  std::shared_ptr<std::size_t> bytes_ = std::make_shared<std::size_t>(0);
  std::function<void()> on_reconnect_;
};

}  // namespace bellhop::test
