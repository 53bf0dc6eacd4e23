#include "harness/lies.hpp"
#include "harness/program.hpp"

#include <atomic>
#include <future>

// Every subcommand, against every lie.
namespace bellhop::test {
namespace {

std::vector<Words> reading_commands() {
  return {{"version"}, {"jobs"}, {"ls", "-l", "/"}, {"stat", "/a"}};
}

std::vector<Words> streaming_commands() {
  return {{"exec", "true"}, {"attach", "j"}, {"cat", "/a"}, {"pull", "/a", "-"}};
}

std::vector<Words> all_commands() {
  std::vector<Words> all = {{"ping"},
                            {"call", "status"},
                            {"status"},
                            {"scan"},
                            {"kill", "j"},
                            {"forget", "j"},
                            {"push", "-", "/a"},
                            {"pull", "/a", "a"},
                            {"mkdir", "/a"},
                            {"rm", "/a"},
                            {"mv", "/a", "/b"},
                            {"ln", "-s", "a", "/b"},
                            {"set", "--uid=1", "/a"},
                            {"watch", "/a"},
                            {"restored"},
                            {"shutdown"}};
  for (const auto& more : {reading_commands(), streaming_commands()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

Program::Result confront(Words words, const std::string& timeout, const std::string& lie) {
  const Folder here;
  Loop loop;
  ScriptedServer socket(loop);
  words.insert(words.begin(), {"env", "-C", here.path(), BELLHOP_COMMAND, "-c", socket.path(),
                               "--timeout", timeout});
  Program command(words);
  // On a slow machine, a short timeout can run out before the command connects.
  const Watch process(command.pid());
  poll_until([&] { return socket.has_caller() || process.has_ended(10ms); });
  if (socket.has_caller()) {
    ScriptedPeer host = socket.accept();
    tell_lie(host, lie);
  }
  return command.wait();
}

/// All at once, since some wait for their timeout. `check` gets the name, and what became of it.
template <class Check>
void confront_each(const std::vector<Words>& commands, const std::string& timeout,
                   const std::string& lie, Check check) {
  std::vector<std::future<Program::Result>> results;
  results.reserve(commands.size());
  for (const Words& words : commands) {
    results.push_back(std::async(std::launch::async, confront, words, timeout, lie));
  }
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const std::string& name = commands[index].front();
    const Program::Result result = results[index].get();
    CAPTURE(name);
    CAPTURE(result.err);
    check(name, result);
  }
}

int failure_status(const std::string& name) { return name == "exec" || name == "attach" ? 125 : 3; }

TEST_CASE("an agent that breaks the protocol ends every command with the reason") {
  std::vector<Words> commands = all_commands();
  std::string lie;
  std::string reason;
  SUBCASE("an oversized frame") {
    lie = "oversized frame";
    reason = "is over the limit";
  }
  SUBCASE("an unknown id") {
    lie = "unknown id";
    reason = "id 99, which is not in flight";
  }
  SUBCASE("the id of hello again") {
    lie = "id of hello";
    reason = "id 0, which is not in flight";
  }
  SUBCASE("data where there is no credit") {
    commands = streaming_commands();
    lie = "data without credit";
    reason = "no open stream";
  }
  confront_each(commands, "50s", lie, [&](const std::string& name, const Program::Result& result) {
    CHECK(result.status == failure_status(name));
    CHECK(result.err == Contains(reason));
  });
}

TEST_CASE("a result of the wrong type is named, and is not shown") {
  const std::string lie = "wrong types";
  for (const auto& commands : {reading_commands(), streaming_commands()}) {
    confront_each(commands, "50s", lie, [](const std::string& name, const Program::Result& result) {
      CHECK(result.status == failure_status(name));
      CHECK(result.err == Contains("result"));
      CHECK(result.out.empty());
    });
  }
}

TEST_CASE("an agent that never gets to an answer keeps no command past its timeout") {
  std::vector<Words> commands = all_commands();
  std::string lie;
  SUBCASE("a byte now and then") { lie = "trickle"; }
  SUBCASE("a flood of events") { lie = "flood of events"; }
  SUBCASE("a stream without end, in chunks of one byte") {
    commands = streaming_commands();
    commands.push_back({"scan"});
    lie = "stream without end";
  }
  confront_each(commands, "1s", lie, [](const std::string& name, const Program::Result& result) {
    CHECK(result.status == (name == "attach" ? 124 : failure_status(name)));
    CHECK_FALSE(result.err.empty());
  });
}

TEST_CASE("a timeout or a stop that the agent reports is no refusal, and ends a command at once") {
  std::string lie = "timeout";
  SUBCASE("a timeout") {}
  SUBCASE("a stop") { lie = "stopped"; }
  std::vector<Words> commands = {{"mkdir", "/a", "/b"}, {"ls", "/a", "/b"}};
  // Some of the others reconnect after a stop.
  if (lie == "timeout") std::ranges::copy(all_commands(), std::back_inserter(commands));
  confront_each(commands, "50s", lie, [](const std::string& name, const Program::Result& result) {
    CHECK(result.status == failure_status(name));
    CHECK(result.err == Contains("as the agent says"));
    CHECK(result.err.find("as the agent says") == result.err.rfind("as the agent says"));
  });
}

TEST_CASE("a guest that floods its host leaves the thread to the others") {
  RunningAgent good;
  Loop own_loop;
  ScriptedServer socket(own_loop);
  const Agent bad(good.loop.executor(), socket.path());
  auto victim = good.loop.start(bad.ping(CallOptions().deadline(0ms)));
  std::atomic<int> events = 0;
  auto flooding = std::async(std::launch::async, [&] {
    ScriptedPeer host = socket.accept();
    host.greet({"ping"});
    const std::string event = to_wire(
        params("type", "event", "method", "later", "params", params("a", json::array(100'000))));
    for (;; ++events) host.write(event);
  });

  poll_until([&] {
    good.loop.wait(good.agent.ping());
    return events > 0;
  });
  for (int count = 0; count < 200; ++count) good.loop.wait(good.agent.ping());
  CHECK_FALSE(victim.done());
  bad.close();
  CHECK(victim.failure().name() == "closed");
  CHECK_THROWS_AS(flooding.get(), boost::system::system_error);
}

TEST_CASE("nothing that an agent says can drive the terminal") {
  std::vector<Words> commands = all_commands();
  std::string lie = "escapes in an error";
  SUBCASE("in an error") {}
  SUBCASE("in names") {
    commands = reading_commands();
    commands.insert(commands.end(), {{"watch", "/a"}, {"scan"}, {"status"}, {"--json", "status"}});
    lie = "escapes in names";
  }
  confront_each(commands, "50s", lie,
                [](const std::string& /*name*/, const Program::Result& result) {
                  const std::string shown = result.out + result.err;
                  CHECK(shown == Contains("title"));
                  CHECK(shown.find_first_of("\x1b\a\r\x9B") == std::string::npos);
                });
}

}  // namespace
}  // namespace bellhop::test
