#include "rpc/strand.hpp"

#include "harness/folder.hpp"
#include "harness/loop.hpp"

#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

#include <thread>

namespace bellhop::test {
namespace {

TEST_CASE("a job enters a free strand at once, but never inside or ahead of another") {
  Loop loop;
  asio::any_io_executor inner_executor = loop.executor();
  SUBCASE("on a loop") {}
  SUBCASE("on a user's own strand") { inner_executor = asio::make_strand(inner_executor); }
  const auto strand = rpc::Strand::over(inner_executor);
  std::string order;

  strand.enter([&] { order += "a"; });
  order += "outside ";
  loop.settle();
  loop.inside([&] {
    strand.enter([&] {
      strand.enter([&] { order += "c"; });
      order += "b";
    });
    order += ".";
    strand.post([&] { order += "d"; });
    strand.enter([&] { order += "e"; });
  });
  CHECK(order == "outside ab.cde");
}

struct Echoed {
  int number = 0;
};
BOOST_DESCRIBE_STRUCT(Echoed, (), (number))

asio::awaitable<void> count_echoes(Client client, int first) {
  for (Echoed sent{first}; sent.number < first + 200; ++sent.number) {
    const auto got = co_await client.call<Echoed>("x.echo", sent);
    if (got.number != sent.number) throw std::logic_error("it is another call's answer");
  }
}

TEST_CASE("connections come and go on a loop that several threads run") {
  const Folder folder;
  asio::io_context context;
  Registry registry;
  registry.add("x.echo", [](Echoed params) { return params; });
  std::optional<Server> server(std::in_place, asio::make_strand(context), std::move(registry));
  server->listen(Listener(folder / "socket"));

  constexpr int callers = 24;
  std::atomic<int> ended = 0;
  std::atomic<int> failed = 0;
  Client client;
  for (int i = 0; i < callers; ++i) {
    if (i % 3 == 0) client = Client(context.get_executor(), folder / "socket");
    asio::co_spawn(context, count_echoes(client, 1000 * i), [&](const std::exception_ptr& error) {
      if (error) ++failed;
      if (++ended == callers) server.reset();
    });
  }
  client = Client();
  {
    std::array<std::jthread, 3> threads;
    for (std::jthread& thread : threads) thread = std::jthread([&] { context.run(); });
  }
  CHECK(ended == callers);
  CHECK(failed == 0);
}

TEST_CASE("a one-way request has left when its caller resumes, who may close the client") {
  const Folder folder;
  Loop loop;
  bool is_noted = false;
  Registry registry;
  registry.add("x.note", [&] { is_noted = true; });
  Server server(loop.executor(), std::move(registry));
  server.listen(Listener(folder / "socket"));

  asio::io_context own;
  const auto work = asio::make_work_guard(own);
  const Client client(own.get_executor(), folder / "socket");
  const auto step_through = [&](asio::awaitable<void> operation) {
    const auto pending = loop.start(std::move(operation));
    for (; !pending.done(); loop.settle()) own.poll_one();
  };
  step_through(client.connect());
  own.poll();
  step_through(client.notify("x.note"));
  loop.until([&] { return is_noted; });
  CHECK(is_noted);
}

}  // namespace
}  // namespace bellhop::test
