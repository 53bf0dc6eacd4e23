// Starts a sandbox from the template "code-interpreter", runs a command in it, and removes it.
#include <bellhop/sandbox.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>

#include <iostream>

namespace {

namespace asio = boost::asio;

asio::awaitable<void> run() {
  auto sandbox = co_await bellhop::Sandbox::create("code-interpreter");
  auto result = co_await sandbox.agent().exec(bellhop::Command{"uname", "-a"});
  std::cout << result.out;
  co_await sandbox.remove();  // Dropping the handle does the same.
}

}  // namespace

int main() {
  try {
    asio::thread_pool loop(1);
    asio::co_spawn(loop, run(), asio::use_future).get();
  } catch (const std::exception& error) {
    std::cerr << "sandbox: " << error.what() << '\n';
    return 1;
  }
}
