#include "harness/compat_host.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

struct Customized : RunningAgent {
  Customized() : RunningAgent({}, {BELLHOP_CUSTOM_AGENT}) {}

  /// Its exit status, output and complaints, with a bar between them.
  std::string call(Words words, std::string_view input = {}) const {
    words.insert(words.begin(), {BELLHOP_COMMAND, "-c", socket, "call"});
    const auto [status, out, err] = Program(words, input).wait();
    return std::to_string(status) + "|" + out + "|" + err;
  }
};

TEST_CASE_FIXTURE(Customized, "own methods stand beside the agent's, which all work") {
  const Words methods = loop.wait(agent.version()).methods;
  CHECK(std::ranges::count(methods, "x.echo") == 1);
  CHECK(loop.wait(agent.call("x.echo", params("a", 1))) == params("a", 1));
  CHECK(loop.wait(agent.exec(Command{"echo", "hi"})).out == "hi\n");
}

TEST_CASE_FIXTURE(Customized, "a handler that throws fails its own call only") {
  Process bystander = loop.wait(agent.spawn(Command{"cat"}.open_stdin()));
  const auto failure = [&](const std::string& how) {
    const Error error = loop.failure(agent.call("x.fail", params("how", how)));
    ClientStream stream = loop.wait(agent.open("x.fail_late", params("how", how)));
    CHECK(loop.wait(stream.read()).value().bytes == "so far");
    CHECK(loop.failure(stream.wait()).name() == error.name());
    return error.name() + ": " + error.message();
  };
  CHECK(failure("x.out_of_paper") == "x.out_of_paper: as you wish");
  CHECK(failure("not_found") == "not_found: as you wish");
  CHECK(failure("malformed") == Contains("internal: "));
  CHECK(failure("standard") == Contains("off the end"));
  CHECK(failure("number") == Contains("internal: "));
  loop.wait(agent.call("x.fail_after"));
  bystander.close_stdin();
  CHECK(loop.wait(bystander.wait()).ok());
}

TEST_CASE_FIXTURE(Customized, "an own method runs a program as exec does") {
  const auto result = loop.wait(agent.call<ExecResult>("x.run", params("text", "cat; exit 3")));
  CHECK(result.out == "input");
  CHECK(result.exit_code == 3);

  ClientStream stream = loop.wait(agent.open("x.stream", params("text", "read a; echo $$; cat")));
  loop.wait(stream.write("stdin", "go\n"));
  const Watch shell(std::stoi(loop.wait(stream.read()).value().bytes));
  CHECK(loop.wait(agent.status()).counters.jobs == 1);
  stream.cancel();
  loop.wait(agent.ping());
  CHECK(shell.ends());
}

TEST_CASE_FIXTURE(Customized, "each command of an own method gives its memory back") {
  ClientStream stream = loop.wait(agent.open("x.run_many"));
  CHECK_NOTHROW(loop.wait(stream.wait()));
}

TEST_CASE_FIXTURE(Customized, "a request that answers at once is answered despite a half-close") {
  for (const char* first : {R"({"op":"ping"})", R"({"v":1,"t":"ping"})"}) {
    program.signal(SIGSTOP);  // So that the request and its end arrive together.
    ScriptedPeer peer = ScriptedPeer::dial(loop, socket);
    peer.write(frame(first));
    peer.half_close();
    program.signal(SIGCONT);
    CHECK_FALSE(peer.read_all().empty());
  }
}

TEST_CASE("an own method whose name could become the agent's stops the start") {
  const Folder folder;
  const auto result =
      Program({"env", "TEST_METHOD=reboot", BELLHOP_CUSTOM_AGENT, "--listen", folder / "a.sock"})
          .wait();
  CHECK(result.status == 3);
  CHECK(result.err == Contains("own methods start with `x.`, and `reboot` does not"));
  CHECK(folder.names().empty());
}

TEST_CASE_FIXTURE(Customized, "the command calls own methods, unary or streaming") {
  CHECK(call({"x.echo", R"({"a": 1})"}) == "0|{\"a\":1}\n|");
  CHECK(call({"x.fail", R"({"how": "x.jam"})"}) == "1||bellhop: as you wish\n");
  CHECK(call({"x.fail_late", R"({"how": "x.jam"})"}) == "1|so far|bellhop: as you wish\n");
  CHECK(call({"-i", "text", "x.shout"}, "hey") ==
        "0|hey|!\nbellhop: the result is {\"bytes\":3}\n");
  CHECK(call({"--json", "-i", "text", "x.shout"}, "\xff") == R"(0|{"start":{}}
{"channel":"stdout","data":{"base64":"/w=="}}
{"channel":"stderr","data":"!\n"}
{"result":{"bytes":1}}
|)");
  CHECK(call({"-i", "text", "x.echo"}) == Contains("1||"));
}

TEST_CASE_FIXTURE(Customized, "the command opens the agent's streams, and ends no input unasked") {
  home.write("note", "old");
  const std::string given = R"({"path": ")" + (home / "note") + R"("})";
  CHECK(call({"fs.upload", given}, "new") == Contains("2||bellhop: this stream takes input"));
  CHECK(call({"fs.download", given}) == Contains("0|old|"));
  CHECK(call({"-i", "data", "fs.upload", given}, "new") == Contains("0||"));
  CHECK(home.read("note") == "new");
  CHECK(call({"scan_stream", R"({"stages": ["mounts"], "root": ")" + home.path() + R"("})"}) ==
        Contains("0|{"));
}

TEST_CASE_FIXTURE(Customized, "the other envelopes reach own unary methods") {
  CompatHost by_op(*this);
  CHECK(by_op.ask(op("x.echo", params("a", 1))) == params("a", 1));
  CHECK(code_of(by_op.ask(op("x.fail", params("how", "x.jam")))) == "x.jam");
  CHECK(code_of(by_op.ask(op("x.body"))) == "unsupported");
  CHECK(code_of(by_op.ask(op("x.shout"))) == "unsupported");

  CompatHost by_t(*this);
  CHECK(by_t.ask(t("hello")).at("caps") ==
        R"(["file", "body", "echo", "fail", "fail_after", "run"])"_json);
  CHECK(by_t.ask(t("echo", params("id", "1", "size", 9, "type", "request"))) ==
        t("ok", params("id", "1", "size", 9, "type", "request")));
  CHECK(by_t.ask(t("fail", params("how", "x.jam"))) ==
        t("err", params("msg", "as you wish", "code", "x.jam")));
  CHECK(by_t.ask(t("fail", params("how", "number"))).at("code") == "internal");
  CHECK(by_t.ask(t("shout")).at("msg") == "unknown type: shout");
}

}  // namespace
}  // namespace bellhop::test
