// A host that moves files and runs commands through bellhop-agent.
#include "host.hpp"
#include "posix.hpp"

#include <bellhop/agent.hpp>

#include <boost/asio/steady_timer.hpp>

#include <algorithm>
#include <csignal>

namespace {

namespace asio = boost::asio;
using bellhop::Agent;
using measure::Clock;
using measure::Host;
using measure::Words;

using Copy = asio::awaitable<void>(Agent agent, const Words& words, std::uint64_t& bytes);

asio::awaitable<void> download(Agent agent, const Words& words, std::uint64_t& bytes) {
  bellhop::Download file = co_await agent.download(words.at(0));
  while (const auto piece = co_await file.read()) bytes += piece->size();
}

asio::awaitable<void> upload(Agent agent, const Words& words, std::uint64_t& bytes) {
  const measure::InputFile source(words.at(0));
  bellhop::Upload file = co_await agent.upload(words.at(1));
  for (std::string piece; source.read(piece);) {
    bytes += piece.size();
    co_await file.write(std::exchange(piece, {}));
  }
  co_await file.finish();
}

/// The words are a shell's command line.
asio::awaitable<void> stream(Agent agent, const Words& words, std::uint64_t& bytes) {
  const bellhop::Command command{"sh", "-c", words.at(0)};
  bellhop::Process process = co_await agent.spawn(command);
  while (const auto chunk = co_await process.read()) bytes += chunk->bytes.size();
  const bellhop::Outcome outcome = co_await process.wait();
  measure::require(outcome.ok(), "the command failed");
}

template <Copy copy>
void time_copy(const std::string& socket, const Words& words) {
  Host host;
  const auto agent = host.connect<Agent>(socket);
  measure::print_copy([&] {
    std::uint64_t bytes = 0;
    host.run(copy(agent, words, bytes));
    return bytes;
  });
}

asio::awaitable<void> run_command(Agent agent, bellhop::Command command, int times) {
  for (int i = 0; i < times; ++i) {
    const bellhop::ExecResult result = co_await agent.exec(command);
    measure::require(result.ok(), "the command failed");
  }
}

void exec(const std::string& socket, const Words& words) {
  constexpr int times = 100;
  Host host;
  const auto agent = host.connect<Agent>(socket);
  measure::print_rate(times,
                      [&] { host.run(run_command(agent, bellhop::Command{words.at(0)}, times)); });
}

asio::awaitable<void> ping_while(Agent agent, std::function<bool()> goes_on,
                                 std::vector<double>& seconds) {
  asio::steady_timer pause(agent.get_executor());
  while (goes_on()) {
    // Without a pause, most pings would fall into the moments when the connection is free.
    pause.expires_after(std::chrono::milliseconds(1));
    co_await pause.async_wait(asio::use_awaitable);
    const auto start = Clock::now();
    co_await agent.ping();
    seconds.push_back(measure::seconds_since(start));
  }
}

asio::awaitable<void> keep_copying(Copy copy, Agent agent, const Words& words,
                                   std::function<bool()> goes_on, bool& is_over) {
  for (std::uint64_t bytes = 0; goes_on();) co_await copy(agent, words, bytes);
  is_over = true;
}

double percentile(std::vector<double> values, std::size_t percent) {
  std::ranges::sort(values);
  return values.at(values.size() * percent / 100);
}

template <Copy copy>
void ping_beside(const std::string& socket, const Words& words) {
  Host host;
  const auto agent = host.connect<Agent>(socket);
  std::vector<double> idle;
  host.run(ping_while(agent, [&] { return idle.size() < 500; }, idle));

  std::vector<double> loaded;
  bool is_over = false;
  host.start(keep_copying(copy, agent, words, [&] { return loaded.size() < 500; }, is_over));
  host.run(ping_while(agent, [&] { return !is_over; }, loaded));
  measure::print("idle_median", percentile(idle, 50));
  measure::print("loaded_median", percentile(loaded, 50));
  measure::print("loaded_p99", percentile(loaded, 99));
}

asio::awaitable<void> ping(Agent agent, int times) {
  for (int i = 0; i < times; ++i) co_await agent.ping();
}

/// For the words `IN_FLIGHT EACH`.
void pings(const std::string& socket, const Words& words) {
  Host host;
  const auto agent = host.connect<Agent>(socket);
  measure::echo(words, [&](int in_flight, int each) {
    for (int i = 0; i < in_flight; ++i) host.start(ping(agent, each));
    host.finish();
  });
}

/// The words are the agent's command line.
void start(const std::string& socket, const Words& words) {
  std::vector<double> seconds;
  while (seconds.size() < 51) {
    Host host;
    const auto begun = Clock::now();
    const pid_t agent = measure::spawn(words);
    host.run(host.connect<Agent>(socket).ping());
    seconds.push_back(measure::seconds_since(begun));
    ::kill(agent, SIGTERM);
    measure::await_success(agent);
  }
  measure::print("seconds", percentile(seconds, 50));
}

}  // namespace

int main(int argc, char** argv) {
  return measure::run_main(argc, argv,
                           {{"download", time_copy<download>},
                            {"upload", time_copy<upload>},
                            {"stream", time_copy<stream>},
                            {"exec", exec},
                            {"pings", pings},
                            {"ping-download", ping_beside<download>},
                            {"ping-upload", ping_beside<upload>},
                            {"start", start}});
}
