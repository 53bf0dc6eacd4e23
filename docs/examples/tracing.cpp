// Passes a W3C traceparent to a handler, and keeps a histogram of the handlers' latency.
#include "greeter.hpp"

#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

#include <bit>
#include <iostream>

namespace {

using std::chrono::steady_clock;

/// For each method, the number of calls by the power of two above their microseconds.
using Histogram = std::map<std::string, std::map<std::uint64_t, int>>;

/// Stands for your tracing library.
std::string current_traceparent() {
  return "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
}

bellhop::OnCallEnd add_traceparent(std::string_view /*method*/, bellhop::Metadata& metadata) {
  metadata["traceparent"] = current_traceparent();
  return {};
}

bellhop::Registry make_traced_registry(Histogram& histogram) {
  bellhop::Registry registry = make_registry();
  registry.add("x.trace", [](bellhop::Call& call) {
    const auto found = call.metadata().find("traceparent");
    if (found != call.metadata().end()) std::cout << bellhop::printable(found->second) << '\n';
  });
  registry.intercept([&histogram](bellhop::Call& call) -> bellhop::OnCallEnd {
    auto& buckets = histogram[call.method()];
    return [&buckets, start = steady_clock::now()](const bellhop::Error* /*error*/) {
      const auto elapsed = (steady_clock::now() - start) / std::chrono::microseconds(1);
      ++buckets[std::bit_ceil(static_cast<std::uint64_t>(elapsed))];
    };
  });
  return registry;
}

asio::awaitable<void> make_calls(std::string address) {
  const auto executor = co_await asio::this_coro::executor;
  Histogram histogram;
  bellhop::Server server(executor, make_traced_registry(histogram));
  server.listen(bellhop::Listener(address));

  const bellhop::Client client(executor, address,
                               bellhop::ConnectOptions().intercept(&add_traceparent));
  co_await client.call("x.trace");
  const Greet request{.name = "world"};
  for (int count = 0; count < 100; ++count) co_await client.call(greet, request);

  for (const auto& [method, buckets] : histogram) {
    for (const auto& [limit, calls] : buckets) {
      std::cout << method << ": " << calls << " within " << limit << " us\n";
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: tracing SOCKET_PATH");
    asio::io_context loop;
    asio::co_spawn(loop, make_calls(argv[1]), [](const std::exception_ptr& error) {
      if (error) std::rethrow_exception(error);
    });
    loop.run();
  } catch (const std::exception& error) {
    std::cerr << "tracing: " << error.what() << '\n';
    return 1;
  }
}
