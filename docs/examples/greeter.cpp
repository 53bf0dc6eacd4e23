// Serves the methods of greeter.hpp and calls them: over a socket pair, and then over pipes to a
// child process.
#include "greeter.hpp"

#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <iostream>

namespace {

using bellhop::Transport;

asio::awaitable<void> call_each_method(bellhop::Client client) {
  const Greet request{.name = "world"};
  const Greeting greeting = co_await client.call(greet, request);
  std::cout << greeting.text << '\n';

  auto text = co_await client.open(shout);
  co_await text.write("text", "bellhop\n");
  text.end();
  while (auto chunk = co_await text.read()) std::cout << chunk->bytes;

  auto sums = co_await client.open(running_sum);
  for (const double value : {1.0, 2.0, 3.5}) {
    co_await sums.write(Number{value});
    const std::optional<Number> sum = co_await sums.read();
    std::cout << sum.value().value << '\n';
  }
  sums.end();
  co_await sums.wait();
}

asio::awaitable<void> fail_without_exceptions(bellhop::Client client) {
  const Greet nobody;
  auto [failure, greeting] =
      co_await client.call(greet, nobody, asio::as_tuple(asio::use_awaitable));
  if (failure) std::cout << bellhop::Error::from(failure).name() << '\n';

  boost::system::error_code code;
  co_await client.call("x.unheard_of", asio::redirect_error(asio::use_awaitable, code));
  if (code == bellhop::Errc::unknown_method) std::cout << "no such method\n";
}

asio::awaitable<void> over_a_socket_pair() {
  const auto executor = co_await asio::this_coro::executor;
  asio::local::stream_protocol::socket near(executor);
  asio::local::stream_protocol::socket far(executor);
  asio::local::connect_pair(near, far);

  asio::co_spawn(executor, bellhop::serve(Transport(std::move(far)), make_registry()),
                 asio::detached);
  const bellhop::Client client(executor, Transport(std::move(near)));

  co_await call_each_method(client);
  co_await fail_without_exceptions(client);
}

/// Starts this program again, with `input` and `output` as its standard streams, and closes both.
pid_t start_child(int input, int output) {
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  std::string program = "/proc/self/exe";
  std::string flag = "--child";
  const std::array<char*, 3> words = {program.data(), flag.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(input);
  close(output);
  if (error != 0) throw std::system_error(error, std::generic_category(), "start the child");
  return child;
}

std::array<int, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) < 0) throw std::system_error(errno, std::generic_category());
  return ends;
}

asio::awaitable<void> as_the_child() {
  co_await bellhop::serve(Transport::from_descriptors(STDIN_FILENO, STDOUT_FILENO),
                          make_registry());
}

asio::awaitable<void> as_the_parent(int from_child, int to_child) {
  const bellhop::Client client(co_await asio::this_coro::executor,
                               Transport::from_descriptors(from_child, to_child));
  co_await call_each_method(client);
}

void run(asio::awaitable<void> work) {
  asio::io_context loop;
  asio::co_spawn(loop, std::move(work), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
  loop.run();
}

}  // namespace

int main(int argc, char** /*argv*/) {
  try {
    if (argc > 1) {
      run(as_the_child());
      return 0;
    }
    run(over_a_socket_pair());

    const std::array<int, 2> requests = make_pipe();
    const std::array<int, 2> responses = make_pipe();
    const pid_t child = start_child(requests[0], responses[1]);
    run(as_the_parent(responses[0], requests[1]));
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "greeter: " << error.what() << '\n';
    return 1;
  }
}
