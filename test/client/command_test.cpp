#include "client/shell.hpp"
#include "harness/scripted.hpp"

#include <bellhop/version.hpp>

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Shell, "the reports come for people and for programs") {
  CHECK(output({"ping"}) == Contains("ready in "));
  CHECK(output({"wait"}).empty());
  CHECK(output({"version"}) == Contains("bellhop-agent " + std::string(version())));
  CHECK(output({"status"}) == Contains("Listener    unix:" + socket + ", mode 0600"));
  CHECK(output({"--json", "ping"}) == "{\"ready\":true}\n");
  CHECK(json::parse(output({"status", "--json"})).at("pid") == program.pid());
  CHECK(output({"exec", "--help"}) == Contains("Usage: bellhop exec"));
}

TEST_CASE_FIXTURE(Shell, "the address may come from the environment") {
  CHECK(Program({"env", "BELLHOP_ADDRESS=" + socket, BELLHOP_COMMAND, "ping"}).wait().status == 0);
}

TEST_CASE_FIXTURE(Shell, "call reaches any unary method") {
  CHECK(output({"call", "fs.stat", R"({"path":"/no/such"})"}) == "{\"exists\":false}\n");
  CHECK(complaint({"call", "fs.stat", R"({"pth":1})"}) == "1 bellhop: param `pth` is unknown\n");
  CHECK(complaint({"call", "x.none"}) ==
        Contains("1 bellhop: the server has no method `x.none`\n"));
}

TEST_CASE_FIXTURE(Shell, "misuse exits 2, with the cause") {
  CHECK(complaint({}) == Contains("2 bellhop: no command"));
  CHECK(complaint({"pong"}) == Contains("2 bellhop: there is no command \"pong\""));
  CHECK(complaint({"ping", "twice"}) == Contains("2 bellhop: unexpected argument"));
  CHECK(complaint({"cat"}) == Contains("2 bellhop: too few arguments"));
  CHECK(complaint({"call", "ping", "{"}) == Contains("2 bellhop: the params are not JSON"));
  CHECK(complaint({"--timeout", "soon", "ping"}) == Contains("2 bellhop: \"soon\" is not a dur"));
  CHECK(complaint({"ping", "-c", "tcp:1"}) == Contains("2 bellhop: address \"tcp:1\""));
}

TEST_CASE_FIXTURE(Shell, "an agent that is not reached exits 3, or 125 for exec") {
  const ScriptedServer mute(loop);
  socket = files / "none.sock";
  CHECK(complaint({"ping"}) == Contains("3 bellhop: unix:" + socket + ": the socket step failed"));
  CHECK(complaint({"wait", "--timeout", "50ms"}) == Contains("3 bellhop: unix:"));
  CHECK(complaint({"exec", "true"}) == Contains("125 bellhop: unix:"));
  socket = mute.path();
  CHECK(complaint({"--timeout", "0.2", "status"}) == Contains("3 bellhop: unix:"));
}

TEST_CASE_FIXTURE(Shell, "ls and stat describe files, and escape their names") {
  files.write(".hidden", "");
  loop.wait(agent.write_file(files / "a\x1b[2J", "12345", WriteOptions().mode(04750).mtime_ns(0)));
  CHECK(output({"ls", files.path()}) == "a\\x1b[2J\n");
  CHECK(output({"ls", "-a", files.path()}) == ".hidden\na\\x1b[2J\n");
  CHECK(output({"ls", "-l", files.path()}) == Contains("-rwsr-x--- "));
  CHECK(output({"ls", "-l", files.path()}) == Contains(" 5 1970-01-01T00:00:00Z a\\x1b[2J\n"));
  CHECK(output({"stat", files / "a\x1b[2J"}) == Contains("4750 (-rwsr-x---)"));
  CHECK(json::parse(output({"stat", "--json", files.path()})).at("type") == "dir");
  CHECK(complaint({"stat", "/no/such\x1b"}) ==
        "1 bellhop: /no/such\\x1b: no such file or directory\n");
}

TEST_CASE_FIXTURE(Shell, "cat copies files of any size, and goes on after a missing one") {
  const std::string large = noise(5 << 20);
  files.write("large", large);
  files.write("small", "end");
  const auto result = bellhop({"cat", files / "large", files / "gone", files / "small"});
  CHECK((result.out == large + "end"));
  CHECK(result.err == Contains("gone"));
  CHECK(result.status == 1);
}

TEST_CASE("keys come from keygen, and each one given is tried") {
  const Folder keys;
  const std::string right = keys / "right";
  const std::string wrong = keys / "wrong";
  const std::string line =
      output_of({"env", "BELLHOP_KEY=" + right, BELLHOP_COMMAND, "keygen", "-C", "ci", right});
  CHECK(line == keys.read("right.pub"));
  CHECK(line == PrivateKey::load(right).public_key().line("ci") + "\n");
  CHECK(Program({BELLHOP_COMMAND, "keygen", right}).wait().err == Contains("file exists"));
  const json::value made = json::parse(output_of({BELLHOP_COMMAND, "--json", "keygen", wrong}));
  CHECK(made.at("authorized_key").as_string() == PrivateKey::load(wrong).public_key().word());

  keys.write("allowed", line + "restrict " + keys.read("wrong.pub"));
  std::filesystem::permissions(keys / "allowed", std::filesystem::perms(0600));
  const std::string socket = keys / "a.sock";
  const Program agent({BELLHOP_AGENT, "--listen", socket, "--authorized-keys", keys / "allowed"});
  const auto run = [&](const std::string& variable, Words words) {
    words.insert(words.begin(), {"env", "BELLHOP_KEY=" + variable, BELLHOP_COMMAND, "-c", socket});
    const Program::Result result = Program(words).wait();
    return std::to_string(result.status) + " " + result.out + result.err;
  };
  CHECK(run(right, {"wait"}) == "0 ");
  CHECK(run("", {"-k", right, "wait", "-k", wrong}) == "0 ");
  CHECK(run("", {"-k", wrong, "-k", right, "status"}) ==
        Contains("warning: ignoring " + (keys / "allowed")));
  CHECK(run("", {"ping"}) == Contains("0 ready"));
  CHECK(run("", {"wait"}) == Contains("the auth step failed: a key is required"));
  CHECK(run(right, {"-k", wrong, "wait"}) ==
        Contains("1 bellhop: unix:" + socket + ": the auth step"));
  CHECK(run(right + ".pub", {"wait"}) ==
        Contains("2 bellhop: " + right + ".pub: this is a public"));
}

}  // namespace
}  // namespace bellhop::test
