// A server and its client on the framework alone, with no agent.
#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include <iostream>

namespace {

namespace asio = boost::asio;

struct Greet {
  std::string name;
  std::optional<std::uint8_t> times;
};
BOOST_DESCRIBE_STRUCT(Greet, (), (name, times))

struct Greeting {
  std::string text;
};
BOOST_DESCRIBE_STRUCT(Greeting, (), (text))

Greeting greet(const Greet& params) {
  if (params.name.empty()) throw bellhop::Error("x.nameless", "there is nobody to greet");
  return {"Hello, " + params.name + std::string(params.times.value_or(1), '!')};
}

asio::awaitable<void> reverse(bellhop::Stream& stream) {
  stream.accept_input("text");
  while (auto chunk = co_await stream.read()) {
    co_await stream.write("text", std::string(chunk->bytes.rbegin(), chunk->bytes.rend()));
  }
}

asio::awaitable<void> run_server(std::string address) {
  bellhop::Registry registry;
  registry.add("x.greet", greet);
  registry.add_stream("x.reverse", reverse);
  co_await bellhop::serve(bellhop::Listener(address), std::move(registry));
}

asio::awaitable<void> run_client(std::string address) {
  const bellhop::Client client(co_await asio::this_coro::executor, address);
  co_await client.connect();

  const Greet request{"world", 3};
  const Greeting greeting = co_await client.call<Greeting>("x.greet", request);
  std::cout << greeting.text << '\n';

  bellhop::ClientStream stream = co_await client.open("x.reverse");
  co_await stream.write("text", "\npohlleB");
  stream.end();
  while (auto chunk = co_await stream.read()) std::cout << chunk->bytes;
}

void rethrow(const std::exception_ptr& error) {
  if (error) std::rethrow_exception(error);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: own_server SOCKET_PATH");
    asio::io_context loop;
    asio::cancellation_signal stop;
    asio::co_spawn(loop, run_server(argv[1]), asio::bind_cancellation_slot(stop.slot(), &rethrow));
    asio::co_spawn(loop, run_client(argv[1]), [&](const std::exception_ptr& error) {
      rethrow(error);
      stop.emit(asio::cancellation_type::terminal);
    });
    loop.run();
  } catch (const std::exception& error) {
    std::cerr << "own_server: " << error.what() << '\n';
    return 1;
  }
}
