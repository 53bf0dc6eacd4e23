#include "harness/program.hpp"
#include "harness/scripted.hpp"
#include "methods/jobs.hpp"

#include <boost/json/serialize.hpp>

#include <atomic>
#include <future>
#include <thread>

// Every subcommand, against every lie.
namespace bellhop::test {
namespace {

/// Answers one request, or goes on until the host hangs up.
using Lie = std::function<void(ScriptedPeer& host, const json::object& request)>;

constexpr const char* escapes = "\x1b]0;title\a\x1b[2J\xC2\x9B\r";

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

Program::Result confront(Words words, const std::string& timeout, const Lie& lie) {
  const Folder here;
  Loop loop;
  ScriptedServer socket(loop);
  words.insert(words.begin(), {"env", "-C", here.path(), BELLHOP_COMMAND, "-c", socket.path(),
                               "--timeout", timeout});
  Program command(words);
  try {
    ScriptedPeer host = socket.accept();
    host.greet(
        {"hello",      "ping",        "status",      "version",          "exec.stream",
         "exec.start", "exec.attach", "exec.list",   "exec.signal",      "exec.remove",
         "fs.stat",    "fs.list",     "fs.read",     "fs.write",         "fs.download",
         "fs.upload",  "fs.mkdir",    "fs.remove",   "fs.rename",        "fs.symlink",
         "fs.set",     "fs.watch",    "scan_stream", "machine.restored", "machine.shutdown"});
    for (json::value message; !(message = host.receive()).is_null();) {
      if (message.at("type") == "request") lie(host, message.as_object());
    }
  } catch (const boost::system::system_error&) {  // NOLINT(*-empty-catch): the host has hung up.
  }
  return command.wait();
}

/// All at once, since some wait for their timeout. `check` gets the name, and what became of it.
template <class Check>
void confront_each(const std::vector<Words>& commands, const std::string& timeout, const Lie& lie,
                   Check check) {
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

void put_in_strings(json::value& value, const json::value& text) {
  if (value.is_string()) value = text;
  if (json::array* array = value.if_array()) {
    for (json::value& element : *array) put_in_strings(element, text);
  }
  if (json::object* object = value.if_object()) {
    for (auto& field : *object) put_in_strings(field.value(), text);
  }
}

/// Passes for the result of most methods, with `text` in each of its strings.
json::object any_result(const json::value& text) {
  StatusReport status;
  status.methods = status.transports.enabled = {""};
  status.instance = status.build_fingerprint = status.client.key_fingerprint = "";
  status.listeners.emplace(1).front().warnings = {""};
  const FileEntry file{std::uint64_t{1} << 40U, 0644, false, FileType::file, 0, 0, 0, ""};
  const JobInfo job{.job = "", .cmd = "", .title = "", .detached = true, .running = true};

  json::value all = params("exists", true, "entries", std::vector{DirEntry{file, ""}}, "jobs",
                           std::vector{methods::encode_job(job)}, "job", "");
  for (const json::value& part : {to_json(status), to_json(file)}) {
    all.as_object().insert(part.as_object().begin(), part.as_object().end());
  }
  put_in_strings(all, text);
  all.at("type") = "file";
  return all.as_object();
}

json::value stream_start(const json::object& request, const json::object& result) {
  return params("type", "stream_start", "id", request.at("id"), "result", result);
}

/// The one that such a caller listens to.
std::string channel_for(const json::object& request) {
  if (request.at("method") == "fs.watch") return "events";
  return request.at("method") == "fs.download" ? "data" : "stdout";
}

TEST_CASE("an agent that breaks the protocol ends every command with the reason") {
  std::vector<Words> commands = all_commands();
  Lie lie;
  std::string reason;
  SUBCASE("an oversized frame") {
    lie = [](ScriptedPeer& host, auto&) { host.write("\xff\xff\xff\xff"); };
    reason = "is over the limit";
  }
  SUBCASE("an unknown id") {
    lie = [](ScriptedPeer& host, auto&) { host.send(response(99)); };
    reason = "id 99, which is not in flight";
  }
  SUBCASE("the id of hello again") {
    lie = [](ScriptedPeer& host, auto&) { host.send(response(0)); };
    reason = "id 0, which is not in flight";
  }
  SUBCASE("data where there is no credit") {
    commands = streaming_commands();
    lie = [](ScriptedPeer& host, const json::object& request) {
      host.send(data(request.at("id"), "stdout", "x"));
    };
    reason = "no open stream";
  }
  confront_each(commands, "50s", lie, [&](const std::string& name, const Program::Result& result) {
    CHECK(result.status == failure_status(name));
    CHECK(result.err == Contains(reason));
  });
}

TEST_CASE("a result of the wrong type is named, and is not shown") {
  const auto lie = [](ScriptedPeer& host, const json::object& request) {
    const json::object result = any_result(7);
    const bool is_stream = request.contains("window");
    if (is_stream) host.send(stream_start(request, result));
    host.send(response(request.at("id"), result));
  };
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
  Lie lie;
  SUBCASE("a byte now and then") {
    lie = [](ScriptedPeer& host, auto&) {
      for (host.write("\0\1\0\0"s);; host.write(" ")) std::this_thread::sleep_for(100ms);
    };
  }
  SUBCASE("a flood of events") {
    lie = [](ScriptedPeer& host, const json::object& request) {
      const std::string event = to_wire(params("type", "event", "id", request.at("id"), "method",
                                               "progress", "params", any_result("a")));
      for (;;) host.write(event);
    };
  }
  SUBCASE("a stream without end, in chunks of one byte") {
    commands = streaming_commands();
    commands.push_back({"scan"});
    lie = [](ScriptedPeer& host, const json::object& request) {
      if (!request.contains("window")) {
        host.send(response(request.at("id"), any_result("a")));
        return;
      }
      host.send(stream_start(request, any_result("a")));
      json::value chunk = data(request.at("id"), channel_for(request), "x");
      for (std::int64_t offset = 0; offset < request.at("window").as_int64(); ++offset) {
        chunk.as_object()["offset"] = offset;
        host.send(chunk);
      }
    };
  }
  confront_each(commands, "1s", lie, [](const std::string& name, const Program::Result& result) {
    CHECK(result.status == (name == "attach" ? 124 : failure_status(name)));
    CHECK_FALSE(result.err.empty());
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
  Lie lie = [](ScriptedPeer& host, const json::object& request) {
    host.send(refusal(request.at("id"), escapes, escapes));
  };
  SUBCASE("in an error") {}
  SUBCASE("in names") {
    commands = reading_commands();
    commands.insert(commands.end(), {{"watch", "/a"}, {"scan"}, {"status"}, {"--json", "status"}});
    lie = [](ScriptedPeer& host, const json::object& request) {
      if (!request.contains("window")) {
        host.send(response(request.at("id"), any_result(escapes)));
        return;
      }
      const Finding finding{escapes, escapes, Severity::high, escapes, escapes, escapes};
      json::object line = to_json(finding).as_object();
      line.insert({{"record", "finding"}, {"kind", "created"}, {"path", escapes}});
      host.send(stream_start(request, {}));
      host.send(data(request.at("id"), channel_for(request), json::serialize(line) + "\n"));
      host.send(refusal(request.at("id"), "io", escapes));
    };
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
