#include "harness/flaky_proxy.hpp"

#include <boost/asio/detached.hpp>
#include <boost/asio/write.hpp>

namespace bellhop::test {
namespace {

using LocalSocket = asio::local::stream_protocol::socket;

struct Splice {
  LocalSocket near;
  LocalSocket far;
  std::size_t bytes_left;
  std::shared_ptr<std::size_t> bytes_carried;
};

asio::awaitable<void> carry(Splice& splice, LocalSocket& from, LocalSocket& to) {
  std::string buffer(64 << 10, '\0');
  while (splice.bytes_left > 0) {
    std::size_t count = co_await from.async_read_some(asio::buffer(buffer), asio::use_awaitable);
    count = std::min(count, splice.bytes_left);
    splice.bytes_left -= count;
    *splice.bytes_carried += count;
    co_await asio::async_write(to, asio::buffer(buffer, count), asio::use_awaitable);
  }
}

}  // namespace

FlakyProxy::FlakyProxy(Loop& loop, std::string target, std::size_t min_bytes, std::size_t max_bytes,
                       unsigned seed)
    : loop_(loop),
      target_(std::move(target)),
      random_(seed),
      lifetimes_(min_bytes, max_bytes),
      acceptor_(loop.executor(), path()) {
  asio::co_spawn(loop.executor(), accept_all(), asio::detached);
}

FlakyProxy::~FlakyProxy() {
  acceptor_.close();
  loop_.settle();
}

asio::awaitable<void> FlakyProxy::accept_all() {
  for (;;) {
    LocalSocket near = co_await acceptor_.async_accept(asio::use_awaitable);
    if (++connections_ > 1 && on_reconnect_) on_reconnect_();
    const auto splice = std::make_shared<Splice>(
        Splice{std::move(near), LocalSocket(loop_.executor()), lifetimes_(random_), bytes_});
    splice->far.connect(target_);
    const auto cut = [splice](const std::exception_ptr&) {
      splice->near.close();
      splice->far.close();
    };
    asio::co_spawn(loop_.executor(), carry(*splice, splice->near, splice->far), cut);
    asio::co_spawn(loop_.executor(), carry(*splice, splice->far, splice->near), cut);
  }
}

}  // namespace bellhop::test
