// The echo over Bellhop, with typed params and a coroutine for each call in flight.
#include "host.hpp"
#include "measure.hpp"

#include <bellhop/server.hpp>

#include <unistd.h>

#include <fstream>

namespace {

namespace asio = boost::asio;
using measure::Host;
using measure::Words;

struct Text {
  std::string text;
};
BOOST_DESCRIBE_STRUCT(Text, (), (text))

void serve(const std::string& socket, const Words& /*words*/) {
  bellhop::Registry registry;
  registry.add("x.echo", [](Text params) { return params; });
  Host().run(bellhop::serve(bellhop::Listener("unix:" + socket), std::move(registry),
                            bellhop::ServerOptions().max_clients(4096)));
}

asio::awaitable<void> chain(bellhop::Client client, int times) {
  const Text sent{measure::echo_text()};
  for (int i = 0; i < times; ++i) {
    const Text got = co_await client.call<Text>("x.echo", sent);
    measure::require(got.text == sent.text, "the echo differs");
  }
}

void echo(const std::string& socket, const Words& words) {
  Host host;
  const auto client = host.connect<bellhop::Client>(socket);
  measure::echo(words, [&](int in_flight, int each) {
    for (int i = 0; i < in_flight; ++i) host.start(chain(client, each));
    host.finish();
  });
}

/// Without the pages of files, which are the program's own code.
double own_bytes(const std::string& process) {
  double size = 0;
  double resident = 0;
  double of_files = 0;
  std::ifstream("/proc/" + process + "/statm") >> size >> resident >> of_files;
  return (resident - of_files) * ::getpagesize();
}

/// For the words `COUNT SERVER_PID`. Each connection has one call in flight.
void connections(const std::string& socket, const Words& words) {
  const int count = std::stoi(words.at(0));
  const double host_before = own_bytes("self");
  const double server_before = own_bytes(words.at(1));

  Host host;
  std::vector<bellhop::Client> clients(static_cast<std::size_t>(count));
  for (bellhop::Client& client : clients) client = host.connect<bellhop::Client>(socket);
  const int each = std::max(10, 4000 / count);
  measure::print_rate(count * each, [&] {
    for (const bellhop::Client& client : clients) host.start(chain(client, each));
    host.finish();
  });
  measure::print("host_bytes_each", (own_bytes("self") - host_before) / count);
  measure::print("server_bytes_each", (own_bytes(words.at(1)) - server_before) / count);
}

}  // namespace

int main(int argc, char** argv) {
  return measure::run_main(argc, argv,
                           {{"serve", serve}, {"echo", echo}, {"connections", connections}});
}
