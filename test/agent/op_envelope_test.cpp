#include "harness/commands.hpp"
#include "harness/compat_host.hpp"
#include "harness/files.hpp"
#include "harness/proof.hpp"
#include "harness/turnstile.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

json::value op_shell(std::string_view method, const std::string& script, json::object more = {}) {
  more["cmd"] = "sh";
  more["args"] = to_json(Words{"-c", script});
  return op(method, std::move(more));
}

struct OpHost : Files {
  using Files::Files;

  /// Starts a stream whose command first prints its pid.
  Watch start_stream(const std::string& script) {
    const json::value first = host.ask(op_shell("exec.stream", "echo $$; " + script));
    return Watch(std::stoi(first.at("data").as_string().c_str()));
  }

  Turnstile gate;
  std::string wait_at_gate = "read -r _ <" + gate.path();
  CompatHost host{*this};
};

TEST_CASE_FIXTURE(OpHost, "an op reply is the bare result or an error, with any id") {
  root.write("note", "hi");
  CHECK(host.ask(op("ping")) == R"({"ready": true})"_json);
  CHECK(host.ask(op("ping", params("id", "a"))) == R"({"id": "a", "ready": true})"_json);
  CHECK(host.ask(R"({"op": "ping", "id": null})"_json) == R"({"ready": true})"_json);
  CHECK(host.ask(op("fs.read", params("path", "/note", "id", 0))) ==
        R"({"id": 0, "size": 2, "eof": true, "bytes": "aGk="})"_json);
  CHECK(host.ask(op("fs.mkdir", params("path", "/made"))) == json::object());

  const json::value failed = host.ask(op("fs.read", params("path", "/gone", "id", 7)));
  CHECK(failed.at("id") == 7);
  CHECK(failed.at("error").at("errno") == "ENOENT");
  CHECK(host.ask(op("fs.stat", params("path", "/", "v", 1))).at("error").at("field") == "v");
  CHECK(host.ask(op("ping")).at("ready") == true);
}

TEST_CASE_FIXTURE(OpHost, "op requests without an id run in turn, and those with one at once") {
  host.send(op_shell("exec", wait_at_gate + "; echo first >" + (root / "note")));
  host.send(op("fs.stat", params("path", "/note")));
  CHECK(host.ask(op("ping", params("id", 1))).at("id") == 1);
  gate.let_one_through();
  CHECK(host.receive().at("exit_code") == 0);
  CHECK(host.receive().at("size") == 6);
}

TEST_CASE_FIXTURE(OpHost, "more op requests than may wait are all answered, in order") {
  host.send(op_shell("exec", wait_at_gate));
  std::string requests;
  for (int count = 0; count < 300; ++count) {
    requests += frame(R"({"op": "fs.read", "path": "/)" + std::to_string(count) + R"(x"})");
  }
  host.peer().write(requests);
  gate.let_one_through();
  CHECK(host.receive().at("exit_code") == 0);
  for (int count = 0; count < 300; ++count) {
    REQUIRE(host.receive().at("error").at("message").as_string() ==
            Contains("/" + std::to_string(count) + "x"));
  }
}

TEST_CASE_FIXTURE(OpHost, "what ends a native connection ends an op one, in its own spelling") {
  host.send(op_shell("exec", "sleep 600", params("id", 1)));
  const auto last_word = [&](const std::string& bytes) {
    host.peer().write(bytes);
    const json::value reply = host.receive();
    CHECK_FALSE(reply.as_object().contains("type"));
    CHECK(host.receive() == nullptr);
    return code_of(reply);
  };
  SUBCASE("an id in flight") { CHECK(last_word(frame(R"({"op":"ping","id":1})")) == "malformed"); }
  SUBCASE("a bad id") { CHECK(last_word(frame(R"({"op":"ping","id":-1})")) == "malformed"); }
  SUBCASE("bad JSON") { CHECK(last_word(frame(R"({"op":)")) == "malformed"); }
  SUBCASE("another envelope") { CHECK(last_word(to_wire(request(2, "ping"))) == "malformed"); }
  SUBCASE("no such method") { CHECK(last_word(frame(R"({"op":"pong"})")) == "unknown_method"); }
  SUBCASE("a huge frame") { CHECK(last_word("\x7f\0\0\0"s) == "frame_too_large"); }
}

TEST_CASE_FIXTURE(OpHost, "what op cannot carry is refused before it has any effect") {
  root.write("note", "hi");
  const json::array unfit = {
      op("fs.upload", params("path", "/new")),
      op("fs.download", params("path", "/note")),
      op("fs.read", params("path", "/note", "raw", true)),
      op("scan"),
      op("scan_stream"),
      op_shell("exec.stream", "touch " + (root / "new"), params("stdin", true)),
  };
  for (const json::value& message : unfit) CHECK(code_of(host.ask(message)) == "unsupported");
  CHECK(root.names() == "note");
  CHECK(loop.wait(agent.status()).counters.errors_total == unfit.size());
}

TEST_CASE_FIXTURE(OpHost, "an op stream holds back half a character, and not bytes that are none") {
  const std::string script = R"(printf 'a\342\202'; )" + wait_at_gate + R"(; printf '\254'; )" +
                             wait_at_gate + R"(; printf '\377' >&2; )" + wait_at_gate +
                             R"(; printf '\342'; exit 4)";
  CHECK(host.ask(op_shell("exec.stream", script, params("id", 5))) ==
        R"({"id": 5, "kind": "stdout", "data": "a"})"_json);
  gate.let_one_through();
  CHECK(host.receive().at("data") == "€");
  gate.let_one_through();
  CHECK(host.receive() == R"({"id": 5, "kind": "stderr", "data": {"base64": "/w=="}})"_json);
  gate.let_one_through();
  CHECK(host.receive().at("data").at("base64") == "4g==");
  const json::value exit = host.receive();
  CHECK(exit.at("kind") == "exit");
  CHECK(exit.at("exit_code") == 4);
}

TEST_CASE_FIXTURE(OpHost, "an op stream waits for a host that pauses, and loses nothing") {
  const Watch command = start_stream(wait_at_gate + "; exec seq 1000000");
  gate.let_one_through();
  CHECK(loop.wait(agent.exec(Command{"seq", "1000000"})).ok());
  CHECK_FALSE(command.has_ended());

  std::string output;
  json::value reply;
  while ((reply = host.receive()).at("kind") == "stdout") output += reply.at("data").as_string();
  CHECK((output == numbers_to(1'000'000)));
  CHECK(reply.at("exit_code") == 0);
}

TEST_CASE_FIXTURE(OpHost, "an op host that hangs up kills its command") {
  const Watch command = start_stream("exec sleep 600");
  SUBCASE("with nothing else to say") {}
  SUBCASE("behind more requests than are read") {
    std::string pings;
    for (int count = 0; count < 200; ++count) pings += frame(R"({"op": "ping"})");
    host.peer().write(pings);
  }
  host.peer().half_close();  // All that a vsock shows of a hang-up.
  CHECK(command.ends());
}

TEST_CASE_FIXTURE(OpHost, "an agent that stops tells an op host only what became of its calls") {
  const Watch command = start_stream("exec sleep 600");
  program.signal(SIGTERM);
  CHECK(code_of(host.receive()) == "stopped");
  CHECK(host.receive() == nullptr);
  CHECK(program.wait().status == 0);
  CHECK(command.ends());
}

TEST_CASE("large op requests wait for their turn in the socket, and not in the budget") {
  OpHost small({"--memory-budget-mib", "8"});
  small.host.send(op_shell("exec", "seq 3000000 >/dev/null"));
  const json::value write =
      op("fs.write", params("path", "/note", "bytes", std::string(1 << 20, 'A')));
  for (int count = 0; count < 12; ++count) small.host.send(write);
  CHECK(small.host.receive().at("exit_code") == 0);
  for (int count = 0; count < 12; ++count)
    CHECK(small.host.receive() == params("bytes_written", 3 << 18));
}

TEST_CASE("op streams that nobody reads leave room in the budget for others") {
  OpHost small({"--memory-budget-mib", "12"});
  // Each of these bytes takes six in JSON. Only what fits in a pipe is sure to get written.
  const std::string script =
      "head -c 60000 /dev/zero; mktemp -p " + small.root.path() + "; exec cat /dev/zero";
  constexpr std::size_t streams = 30;
  for (std::size_t id = 0; id < streams; ++id) {
    small.host.send(op_shell("exec.stream", script, params("id", id)));
  }
  poll_until([&] { return small.loop.wait(small.agent.list("/")).size() >= streams; });
  CHECK(small.loop.wait(small.agent.exec(Command{"seq", "10000"})).out == numbers_to(10'000));
  small.host.peer().close();
}

TEST_CASE("short of memory, op streams take turns") {
  OpHost small({"--memory-budget-mib", "4"});
  std::array<int, 3> pieces{};
  for (std::size_t id = 0; id < pieces.size(); ++id) {
    small.host.send(op_shell("exec.stream", "yes", params("id", id)));
  }
  const auto count_piece = [&] { ++pieces.at(small.host.receive().at("id").to_number<size_t>()); };
  poll_until([&] {
    count_piece();
    return std::ranges::min(pieces) > 0;
  });

  // A frame that has begun is paid for, even past the budget.
  ScriptedPeer hog = ScriptedPeer::dial(small.loop, small.socket);
  hog.write(to_wire(request(1, "ping")) + std::string("\0\x40\0\0", 4) + std::string(1 << 20, ' '));
  pieces = {};
  for (int count = 0; count < 600; ++count) count_piece();
  CHECK(std::ranges::min(pieces) > 100);
  small.host.peer().close();
}

TEST_CASE("an op host may stop reading only while it has a stream") {
  OpHost impatient({"--client-timeout-ms", "200"});
  impatient.root.write("large", noise(2 << 20));
  CHECK(impatient.host.ask(op_shell("exec.stream", "exit 3")).at("exit_code") == 3);
  impatient.host.send(op("fs.read", params("path", "/large")));
  poll_until(
      [&] { return impatient.loop.wait(impatient.agent.status()).counters.connections == 1; });
  CHECK(impatient.host.peer().read_all().size() < 2 << 20);
}

TEST_CASE("op calls count against the limits") {
  OpHost tight({"--max-calls", "1"});
  tight.host.send(op_shell("exec", tight.wait_at_gate, params("id", 1)));
  CHECK(code_of(tight.host.ask(op("fs.stat", params("path", "/", "id", 2)))) == "busy");
  CHECK(tight.host.ask(op("ping", params("id", 2))).at("ready") == true);
  tight.gate.let_one_through();
  CHECK(tight.host.receive().at("id") == 1);

  std::string swelling = R"({"op": "exec", "id": 3, "args": [[])";
  while (swelling.size() < 4'000'000) swelling += ",[]";
  tight.host.peer().write(frame(swelling + "]}"));
  const json::value refused = tight.host.receive();
  CHECK(code_of(refused) == "too_large");
  CHECK(refused.at("id") == 3);
}

TEST_CASE_FIXTURE(KeyedAgent, "an op host needs the key too, and may send behind its proof") {
  for (const char* method : {"status", "fs.watch", "no-such-method"}) {
    CompatHost unauthenticated = dial();
    CHECK(code_of(unauthenticated.ask(op(method))) == "unauthenticated");
    CHECK(unauthenticated.receive() == nullptr);
  }

  CompatHost host = dial();
  const json::value proof = op("auth", proof_for(key, host.ask(op("hello"))).as_object());
  host.send(proof, frame(R"({"op": "status", "id": 1})"));
  CHECK(host.receive().at("authenticated") == true);
  CHECK(host.receive().at("client").at("allowed_by") == "key");
}

TEST_CASE("a connection keeps the envelope of its first message, unless compat is off") {
  const auto answer_to = [](RunningAgent& agent, const json::array& messages) {
    CompatHost host(agent);
    json::value reply;
    for (const json::value& message : messages) reply = host.ask(message);
    CHECK(reply.at("type") == "response");
    CHECK(host.receive() == nullptr);
    return code_of(reply);
  };
  const json::value native = R"({"v": 1, "type": "request", "id": 1, "method": "ping"})"_json;
  RunningAgent usual;
  CHECK(answer_to(usual, {native, t("ping")}) == "malformed");

  RunningAgent strict({"--disable", "compat"});
  CHECK(answer_to(strict, json::array(1, t("hello"))) == "malformed");
  CHECK(answer_to(strict, json::array(1, op("ping"))) == "malformed");
}

TEST_CASE_FIXTURE(OpHost, "an op listing is whole, or says how to get pages") {
  const auto fill = [&](const std::string& format) {
    output_of({"sh", "-c", "cd \"$0\"; seq -f " + format + " | xargs touch", root.path()});
  };
  fill("%g 1500");
  const json::value whole = host.ask(op("fs.list", params("path", "/", "id", 3)));
  CHECK(whole.at("entries").as_array().size() == 1500);
  CHECK(whole.at("entries").at(0) ==
        loop.wait(agent.call("fs.list", params("path", "/"))).at("entries").at(0));
  CHECK(whole.at("id") == 3);
  CHECK(host.ask(op("fs.list", params("path", "/", "limit", 2))).at("next") == "10");

  fill("%0250g 12000");
  const json::value refusal = host.ask(op("fs.list", params("path", "/")));
  CHECK(code_of(refusal) == "too_large");
  CHECK(refusal.at("error").at("message").as_string() == Contains("give `limit`"));
}

TEST_CASE_FIXTURE(OpHost, "an op read is whole, or says how to get parts") {
  root.write("file", noise(3 << 20));
  CHECK(host.ask(op("fs.read", params("path", "/file"))).at("error").at("message").as_string() ==
        Contains("give `offset` and a `len`"));
  CHECK(host.ask(op("fs.read", params("path", "/file", "len", 3))).at("eof") == false);
  CHECK(host.ask(op("fs.read", params("path", "/file", "offset", 1 << 20))).at("eof") == true);
}

TEST_CASE_FIXTURE(OpHost, "an op write takes raw bytes after its header, and keeps the framing") {
  for (const char* field : {"size", "len"}) {
    for (const std::string& bytes : {noise(5 << 20), ""s}) {
      CHECK(
          host.ask(op("fs.write", params("path", "/a/file", "parents", true, field, bytes.size())),
                   bytes) == params("bytes_written", bytes.size()));
      CHECK((root.read("a/file") == bytes));
    }
  }
  CHECK(host.ask(op("fs.write", params("path", "/file", "size", 2, "len", 2)), "hi") ==
        params("bytes_written", 2));
  CHECK(code_of(host.ask(op("fs.write", params("path", "/file", "size", 2, "len", 3)), "hi")) ==
        "invalid_params");
  const std::string decoy = frame(R"({"op": "ping"})");
  CHECK(code_of(host.ask(op("fs.write", params("path", "/no/file", "size", decoy.size())),
                         decoy)) == "not_found");
  CHECK(code_of(host.ask(op("fs.write", params("path", "/file", "size", 2, "bytes", "aGk=")))) ==
        "invalid_params");
  CHECK(code_of(host.ask(op("fs.write", params("path", "/file", "size", -1)))) == "malformed");
}

}  // namespace
}  // namespace bellhop::test
