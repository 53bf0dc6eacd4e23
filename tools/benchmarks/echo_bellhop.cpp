// A 32-byte echo between two processes, through the public API with its default options.
#include "measure.hpp"

#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

namespace {

namespace asio = boost::asio;

struct Text {
  std::string text;
};
BOOST_DESCRIBE_STRUCT(Text, (), (text))

void rethrow(const std::exception_ptr& error) {
  if (error) std::rethrow_exception(error);
}

void serve(const std::string& address) {
  bellhop::Registry registry;
  registry.add("x.echo", [](Text params) { return params; });
  asio::io_context loop(1);
  asio::co_spawn(loop, bellhop::serve(bellhop::Listener(address), std::move(registry)), rethrow);
  loop.run();
}

asio::awaitable<void> echo(bellhop::Client client, int times) {
  const Text sent{measure::echo_text()};
  for (int i = 0; i < times; ++i) {
    const Text got = co_await client.call<Text>("x.echo", sent);
    if (got.text != sent.text) throw std::runtime_error("the echo differs");
  }
}

void run(const std::string& address) {
  const measure::ServerProcess server([&] { serve(address); });
  asio::io_context loop(1);
  const bellhop::Client client(loop.get_executor(), address);

  int running = 0;
  const auto start = [&](asio::awaitable<void> work) {
    ++running;
    asio::co_spawn(loop, std::move(work), [&](const std::exception_ptr& error) {
      rethrow(error);
      if (--running == 0) loop.stop();
    });
  };

  start(client.connect());
  loop.run();
  measure::report([&](int in_flight, int total) {
    for (int i = 0; i < in_flight; ++i) start(echo(client, total / in_flight));
    loop.restart();
    loop.run();
  });
}

}  // namespace

int main(int argc, char** argv) { return measure::run_main(argc, argv, run); }
