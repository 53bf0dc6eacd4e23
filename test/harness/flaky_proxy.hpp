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
  FlakyProxy(Loop& loop, std::string target, std::size_t min_bytes, std::size_t max_bytes);
  FlakyProxy(const FlakyProxy&) = delete;
  FlakyProxy& operator=(const FlakyProxy&) = delete;
  ~FlakyProxy();

  std::string path() const { return folder_ / "cable.sock"; }
  int connections() const { return connections_; }

 private:
  asio::awaitable<void> accept_all();

  Loop& loop_;
  Folder folder_;
  std::string target_;
  std::minstd_rand random_{1};  // NOLINT(cert-msc*,*-seed)
  std::uniform_int_distribution<std::size_t> lifetimes_;
  asio::local::stream_protocol::acceptor acceptor_;
  int connections_ = 0;
};

}  // namespace bellhop::test
