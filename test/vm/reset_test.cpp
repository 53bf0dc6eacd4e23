#include "harness/commands.hpp"
#include "vm/guest.hpp"

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Guest, "a lossless job's 20 MiB arrive intact through five resets") {
  const std::string content = noise(4'000'000);
  loop.wait(agent().write_file("/tmp/noise", content));
  std::string expected;
  for (int round = 1; round <= 6; ++round) expected += content + std::to_string(round) + '\n';
  expected.resize(20 << 20);
  const char* script = "for i in 1 2 3 4 5 6; do cat /tmp/noise; echo $i; done | head -c 20971520";
  Job job = loop.wait(agent().start(Command::shell(script).lossless(), "build"));

  std::string received;
  std::size_t resets = 0;
  while (const std::optional<JobChunk> chunk = loop.wait(job.read())) {
    REQUIRE(chunk->lost == 0);
    received += chunk->bytes;
    if (resets == 5 || received.size() < (resets + 1) * (3 << 20)) continue;
    Process witness = begin("echo; sleep 600");
    reset_connections();
    REQUIRE(loop.failure(witness.wait()).name() == "disconnected");
    ++resets;
  }
  CHECK(resets == 5);
  CHECK((received == expected));
  CHECK(loop.wait(job.wait()).ok());
}

TEST_CASE("a job outlasts a pause that silences its connection, and so does main") {
  Guest guest({.kernel_words = "-- " + keyed(R"(--run "sh -c 'echo booted; sleep 600'")")});
  const Agent wary = guest.connect_with(ConnectOptions().key(image_key()).keepalive(3s));
  Job job = guest.loop.wait(wary.start(Command{"cat"}.open_stdin()));
  guest.loop.wait(job.write("before\n"));
  read_until(guest.loop, job, "before\n");

  guest.pause();
  auto writing = guest.loop.start(job.write("after\n"));
  CHECK(guest.loop.failure(wary.ping()).name() == "disconnected");
  guest.resume();
  writing.get();
  guest.loop.wait(job.close_stdin());
  CHECK(Transcript(guest.loop, job).out == "after\n");

  Job main_job = guest.loop.wait(wary.attach("main"));
  CHECK(read_until(guest.loop, main_job, "\n") == "booted\n");
}

}  // namespace
}  // namespace bellhop::test
