// Calls the methods of own_agent.cpp.
#include "own_methods.hpp"

#include <bellhop/agent.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>

#include <iostream>

namespace asio = boost::asio;

static asio::awaitable<void> press_shift(std::string address) {
  const bellhop::Agent agent = co_await bellhop::connect(address);
  const Hid shift{.page = 7, .usage = 225, .down = true};
  const Keyboard keyboard = co_await agent.call<Keyboard>("x.hid", shift);
  std::cout << keyboard.held << " held:\n";

  bellhop::ClientStream keys = co_await agent.open("x.held");
  while (auto chunk = co_await keys.read()) std::cout << chunk->bytes;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  asio::thread_pool loop(1);
  asio::co_spawn(loop, press_shift(argv[1]), asio::use_future).get();
}
