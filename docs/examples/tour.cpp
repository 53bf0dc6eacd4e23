// A host program that shows the client API. It writes only below the guest folder that it is given.
#include <bellhop/agent.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/io_context.hpp>

#include <iostream>

namespace {

namespace asio = boost::asio;
namespace json = boost::json;
using namespace std::chrono_literals;
using bellhop::Agent;
using bellhop::Command;

asio::awaitable<void> call_at_once(Agent agent) {
  std::cout << "== Three calls at once, on one connection\n";
  using namespace asio::experimental::awaitable_operators;
  auto [status, kernel, root] =
      co_await (agent.status() && agent.exec(Command{"uname", "-s"}) && agent.list("/"));

  std::cout << bellhop::printable(status.name + " " + status.version) << " sees " << root.size()
            << " names in / and runs on " << kernel.out;
}

asio::awaitable<void> call_by_name(Agent agent) {
  std::cout << "== Any method, by name\n";
  const json::value entry = co_await agent.call("fs.stat", bellhop::params("path", "/"),
                                                bellhop::CallOptions().deadline(5s));

  std::cout << "/ is a " << entry.at("type") << '\n';
}

asio::awaitable<void> stream_command(Agent agent) {
  std::cout << "== A command's input and output, streamed\n";
  auto sort = co_await agent.spawn(Command{"sort"}.open_stdin().timeout(1min));
  co_await sort.write("pear\napple\n");
  sort.close_stdin();
  while (auto chunk = co_await sort.read()) std::cout << chunk->bytes;
  const bellhop::Outcome outcome = co_await sort.wait();

  std::cout << "sort exited with " << outcome.exit_code << '\n';
}

asio::awaitable<void> use_shell_session(Agent agent) {
  std::cout << "== A shell session\n";
  const auto session = co_await agent.shell();
  co_await session.run("cd /bin; name=sh");
  std::cout << (co_await session.run("echo $PWD/$name", 1min)).out;
  co_await session.close();
}

asio::awaitable<void> follow_job(Agent agent) {
  std::cout << "== A job, which would outlast a snapshot\n";
  auto job = co_await agent.start(Command{"seq", "3"}.lossless(), "count");
  while (auto chunk = co_await job.read()) {
    if (chunk->lost > 0) std::cout << "[" << chunk->lost << " bytes are missing]\n";
    std::cout << chunk->bytes;
  }
  co_await agent.remove_job("count");
}

asio::awaitable<void> round_trip_file(Agent agent, std::string folder) {
  std::cout << "== A file, there and back\n";
  const std::string path = folder + "/notes/first.txt";
  co_await agent.write_file(path, "hello from the host\n", bellhop::WriteOptions().parents());
  std::cout << co_await agent.read_file(path);
}

asio::awaitable<void> audit(Agent agent, std::string folder) {
  using bellhop::ScanOptions;
  std::cout << "== A scan of that folder, as if it were an image\n";
  auto scan = co_await agent.scan(ScanOptions().root(folder).fail_on(bellhop::Severity::high));
  while (auto finding = co_await scan.read()) {
    std::cout << bellhop::printable(finding->check + " " + finding->subject.str()) << '\n';
  }
  std::cout << (scan.summary().passed() ? "passed\n" : "failed, or was partial\n");
}

asio::awaitable<void> handle_failure(Agent agent) {
  std::cout << "== A failure\n";
  try {
    co_await agent.exec(Command{"no-such-program"});
  } catch (const bellhop::Error& error) {
    if (error.errc() != bellhop::Errc::not_found) throw;
    std::cout << error.what() << '\n';  // run no-such-program: no such file or directory
  }
}

asio::awaitable<void> tour(std::string address, std::string folder, std::string key_file) {
  auto options = bellhop::ConnectOptions().timeout(10s);
  if (!key_file.empty()) options.key(bellhop::PrivateKey::load(key_file));
  const Agent agent = co_await bellhop::connect(address, options);
  co_await call_at_once(agent);
  co_await call_by_name(agent);
  co_await stream_command(agent);
  co_await use_shell_session(agent);
  co_await follow_job(agent);
  co_await round_trip_file(agent, folder);
  co_await audit(agent, folder);
  co_await handle_failure(agent);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 3 || argc > 4) throw std::runtime_error("usage: tour ADDRESS GUEST_FOLDER [KEY]");
    const std::string key_file = argc == 4 ? argv[3] : "";
    asio::io_context loop;
    asio::co_spawn(loop, tour(argv[1], argv[2], key_file), [&](const std::exception_ptr& error) {
      if (error) std::rethrow_exception(error);
    });
    loop.run();
  } catch (const std::exception& error) {
    std::cerr << "tour: " << error.what() << '\n';
    return 1;
  }
}
