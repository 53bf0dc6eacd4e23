#include "harness/commands.hpp"
#include "harness/flaky_proxy.hpp"
#include "harness/scripted.hpp"
#include "methods/jobs.hpp"

namespace bellhop::test {
namespace {

/// A job of a scripted agent, with a read of it under way.
struct ScriptedJob {
  ScriptedJob() {
    auto starting = loop.start(agent.start(Command{"true"}, "j"));
    accept();
    guest->answer(params("job", "j", "pid", 7, "started", true));
    job = starting.get();
  }

  void accept() {
    guest = socket.accept();
    guest->greet({"exec.attach", "exec.start"});
  }

  /// Gives the params that it was asked with.
  json::value open_stream(int pid = 7) {
    const json::value asked = guest->receive();
    id = asked.at("id");
    guest->send(params("type", "stream_start", "id", id, "result", params("job", "j", "pid", pid)));
    return asked.at("params");
  }

  void send(const char* bytes, std::optional<int> offset, const char* channel = "stdout") {
    json::value message = data(id, channel, bytes);
    if (offset) message.as_object()["offset"] = *offset;
    guest->send(message);
  }

  Loop loop;
  ScriptedServer socket{loop};
  Agent agent{loop.executor(), socket.path()};
  std::optional<ScriptedPeer> guest;
  json::value id;
  Job job;
};

asio::awaitable<void> write_and_close(Job& job, std::string bytes) {
  co_await job.write(std::move(bytes));
  co_await job.close_stdin();
}

TEST_CASE_FIXTURE(Commands,
                  "input and output pass whole through connections that are cut anywhere") {
  const FlakyProxy proxy(loop, socket, 600 << 10, 2 << 20);
  const Agent unlucky(loop.executor(), proxy.path());
  const std::string input = noise(4 << 20);
  Job job = loop.wait(unlucky.start(Command{"cat"}.open_stdin().lossless()));
  auto writing = loop.start(write_and_close(job, input));
  const Transcript echoed(loop, job);
  writing.get();
  CHECK((echoed.out == input));
  CHECK(echoed.lost == 0);
  CHECK(proxy.connections() > 4);
}

TEST_CASE_FIXTURE(ScriptedJob, "a job comes back at what was read, and reports a gap") {
  auto reading = loop.start(job.read());
  open_stream();
  send("ignored", 0, "later");
  send("abc", 0);
  CHECK(reading.get().value().lost == 0);

  guest->close();
  reading = loop.start(job.read());
  accept();
  CHECK(open_stream() == params("job", "j", "stdout_offset", 3, "stderr_offset", 0));
  send("xyz", 10);
  CHECK(reading.get().value().lost == 7);
  CHECK(job.position().out == 13);
}

TEST_CASE_FIXTURE(ScriptedJob, "a cancelled read of a job keeps its stream") {
  auto reading = loop.start(job.read());
  open_stream();
  send("a", 0);
  reading.get();
  reading = loop.start(job.read());
  reading.cancel();
  CHECK(reading.failure().name() == "cancelled");
  send("b", 1);
  CHECK(loop.wait(job.read()).value().bytes == "b");
}

TEST_CASE_FIXTURE(ScriptedJob, "a job refuses bytes that it has had, or that have no place") {
  auto reading = loop.start(job.read());
  open_stream();
  send("abc", 0);
  reading.get();
  SUBCASE("repeated") { send("c", 2); }
  SUBCASE("without an offset") { send("d", std::nullopt); }
  CHECK(loop.failure(job.read()).name() == "bad_reply");
}

TEST_CASE_FIXTURE(ScriptedJob, "a job does not take another of its name for itself") {
  auto reading = loop.start(job.read());
  open_stream(8);
  CHECK(reading.failure().message() == "the job j is gone, and another has its name");
}

TEST_CASE_FIXTURE(ScriptedJob, "a job gives up on a guest that hangs up on every attach") {
  auto reading = loop.start(job.read());
  for (;;) {
    guest->receive();
    guest->close();
    loop.until([&] { return socket.has_caller() || reading.done(); });
    if (reading.done()) break;
    accept();
  }
  CHECK(reading.failure().name() == "disconnected");
}

TEST_CASE("a listed job that lacks a field is a bad reply") {
  CHECK(failure_of([] { methods::decode_job(params("job", "j")); }).name() == "bad_reply");
}

TEST_CASE("empty handles fail, and do nothing worse") {
  Loop loop;
  Job job;
  Tunnel tunnel;
  CHECK(loop.failure(job.wait()).name() == "closed");
  CHECK(loop.failure(job.write("a")).name() == "closed");
  CHECK(loop.failure(Process().signal("TERM")).name() == "closed");
  CHECK(loop.failure(tunnel.read()).name() == "closed");
}

}  // namespace
}  // namespace bellhop::test
