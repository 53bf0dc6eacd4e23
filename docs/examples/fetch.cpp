// Fetches the front page of a web server that listens on the guest's loopback.
#include <bellhop/agent.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>

#include <iostream>

namespace {

namespace asio = boost::asio;

asio::awaitable<void> fetch(std::string address, std::uint16_t port) {
  const bellhop::Agent agent = co_await bellhop::connect(address);
  auto tunnel = co_await agent.forward(port);
  co_await tunnel.write("GET / HTTP/1.0\r\n\r\n");
  tunnel.end();
  while (auto bytes = co_await tunnel.read()) std::cout << *bytes;
  co_await tunnel.wait();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("usage: fetch ADDRESS GUEST_PORT");
    const auto port = static_cast<std::uint16_t>(std::stoi(argv[2]));
    asio::thread_pool loop(1);
    asio::co_spawn(loop, fetch(argv[1], port), asio::use_future).get();
  } catch (const std::exception& error) {
    std::cerr << "fetch: " << error.what() << '\n';
    return 1;
  }
}
