#include "client/transfers.hpp"
#include "harness/flaky_proxy.hpp"

namespace bellhop::test {
namespace {

constexpr std::size_t resumed_size = 8 << 20;

/// One large file, and a way to the agent that is cut several times within it.
struct Resumes : EitherWay {
  Resumes() {
    from().write("file", bytes);
    to().write("file", "old");
  }

  asio::awaitable<TransferReport> start() { return start_copy(through, "file", "file", {}); }

  std::string bytes = noise(resumed_size);
  FlakyProxy proxy{loop, socket, 3 << 20, 3 << 20};
  Agent through{loop.executor(), proxy.path()};
};

TEST_CASE_FIXTURE(Resumes, "a copy goes on inside a large file") {
  proxy.on_reconnect([&] { CHECK(to().read("file") == "old"); });
  CHECK(loop.wait(start()).bytes == resumed_size);
  CHECK((to().read("file") == bytes));
  CHECK(to().names() == "file");
  CHECK(proxy.connections() > 2);
}

TEST_CASE_FIXTURE(Resumes, "a file that changes during a reset does not arrive as a mix") {
  proxy.on_reconnect([&] {
    if (proxy.connections() != 2) return;
    at_source(
        "touch -r file $to/time; echo other | dd of=file conv=notrunc status=none; "
        "touch -r $to/time file");
  });
  if (is_pull) {
    loop.wait(start());
    CHECK((to().read("file") == from().read("file")));
  } else {
    CHECK(loop.failure(start()).message() == Contains("has another hash"));
    CHECK(to().read("file") == "old");
  }
}

TEST_CASE_FIXTURE(EitherWay, "a large file gets through connections that carry less than a piece") {
  from().write("file", noise(300'000));
  const FlakyProxy proxy(loop, socket, 100'000, 200'000);
  const Agent through(loop.executor(), proxy.path());
  loop.wait(start_copy(through, "file", "file", {}));
  CHECK((to().read("file") == from().read("file")));
}

TEST_CASE_FIXTURE(EitherWay, "a copy gives up on a connection that carries nothing useful") {
  from().write("file", noise(60'000));
  const FlakyProxy proxy(loop, socket, 20'000, 20'000);
  const Agent through(loop.executor(), proxy.path());
  CHECK(loop.failure(start_copy(through, "file", "file", {})).name() == "disconnected");
  CHECK(to().names().empty());

  const Agent nowhere(loop.executor(), home / "none.sock");
  CHECK(loop.failure(start_copy(nowhere, "file", "file", {})).name() == "unreachable");
}

TEST_CASE_FIXTURE(Transfers, "a copy from or to a stream goes on too") {
  const std::string bytes = noise(resumed_size);
  FlakyProxy proxy(loop, socket, 3 << 20, 3 << 20);
  const auto run = [&](Words words, std::string_view input) {
    words.insert(words.begin(), {BELLHOP_COMMAND, "-c", proxy.path()});
    Program command(words, input);
    const Watch watch(command.pid());
    poll_until([&] {
      loop.settle();
      return watch.has_ended();
    });
    return command.wait();
  };
  CHECK(run({"push", "-", "/file"}, bytes).err.empty());
  CHECK((root.read("file") == bytes));
  const Program::Result pulled = run({"pull", "/file", "-"}, "");
  CHECK(pulled.err.empty());
  CHECK((pulled.out == bytes));
  CHECK(proxy.connections() > 5);

  const int before = proxy.connections();
  proxy.on_reconnect([&] {
    if (proxy.connections() == before + 2) root.write("file", "other" + bytes);
  });
  CHECK(run({"cat", "/file"}, "").err == Contains("it changed while the connection was down"));
}

}  // namespace
}  // namespace bellhop::test
