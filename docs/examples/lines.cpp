// Runs a shell script in the guest, and shows each line of its output with its channel.
#include <bellhop/agent.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>

#include <iostream>

namespace {

namespace asio = boost::asio;

asio::awaitable<void> show_lines(std::string address, std::string script) {
  const bellhop::Agent agent = co_await bellhop::connect(address);
  auto process = co_await agent.spawn(bellhop::Command::shell(script));
  while (auto line = co_await process.read_line()) {
    std::cout << line->channel << ": " << bellhop::printable(line->text) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("usage: lines ADDRESS SCRIPT");
    asio::thread_pool loop(1);
    asio::co_spawn(loop, show_lines(argv[1], argv[2]), asio::use_future).get();
  } catch (const std::exception& error) {
    std::cerr << "lines: " << error.what() << '\n';
    return 1;
  }
}
