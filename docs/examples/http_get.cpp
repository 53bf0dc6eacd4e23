// Fetches a page from a web server on the guest's loopback, with Boost.Beast.
#include <bellhop/agent.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include <iostream>

namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;

asio::awaitable<void> get(std::string address, std::uint16_t port) {
  const bellhop::Agent agent = co_await bellhop::connect(address);
  bellhop::Tunnel tunnel = co_await agent.forward(port);

  http::request<http::empty_body> request(http::verb::get, "/", 11);
  request.set(http::field::host, "localhost");
  co_await http::async_write(tunnel, request, asio::use_awaitable);

  boost::beast::flat_buffer buffer;
  http::response<http::string_body> response;
  co_await http::async_read(tunnel, buffer, response, asio::use_awaitable);
  std::cout << response.result_int() << ' ' << bellhop::printable(response.body()) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("usage: http_get ADDRESS GUEST_PORT");
    const auto port = static_cast<std::uint16_t>(std::stoi(argv[2]));
    asio::thread_pool loop(1);
    asio::co_spawn(loop, get(argv[1], port), asio::use_future).get();
  } catch (const std::exception& error) {
    std::cerr << "http_get: " << error.what() << '\n';
    return 1;
  }
}
