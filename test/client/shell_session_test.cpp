#include "harness/program.hpp"

#include <bellhop/agent.hpp>

// The prelude's finer points are tested in test/python, with each shell.
namespace bellhop::test {
namespace {

struct OpenSession : RunningAgent {
  OpenSession(const OpenSession&) = delete;
  OpenSession& operator=(const OpenSession&) = delete;
  OpenSession() = default;
  ~OpenSession() { loop.wait(session.close()); }

  std::string output(std::string_view line) { return loop.wait(session.run(line)).out.str(); }

  ShellSession session = loop.wait(agent.shell(ShellOptions().cwd(home.path()).env("GIVEN", "1")));
};

TEST_CASE_FIXTURE(OpenSession, "a shell session keeps its directory and its variables") {
  CHECK(output("mkdir 'a b'; cd 'a b'; plain=\"it's\"; export shared=$GIVEN; unset GIVEN").empty());
  CHECK(output(R"(echo "$PWD $plain ${GIVEN-unset}"; sh -c 'echo "$shared/$plain"')") ==
        home / "a b it's unset\n1/\n");
}

TEST_CASE_FIXTURE(OpenSession, "a shell session survives a timeout, a read and an exit") {
  output("kept=yes");
  CHECK(loop.wait(session.run("kept=no; while :; do :; done", 50ms)).reason == ExitReason::timeout);
  CHECK(output("cat; read line; echo $?") == "1\n");
  CHECK(loop.wait(session.run("kept=no; exit 7")).exit_code == 7);
  CHECK(loop.wait(session.run("if")).exit_code == 2);
  CHECK(output("echo $kept") == "yes\n");
}

TEST_CASE_FIXTURE(OpenSession, "a session's command takes input, and streams") {
  loop.wait(agent.exec(session.command("read word"), "given\n"));
  Process process = loop.wait(agent.spawn(session.command("echo $word")));
  CHECK(loop.wait(process.read_line()).value().text == "given");
  CHECK(loop.wait(process.wait()).ok());
}

TEST_CASE_FIXTURE(OpenSession, "a closed session leaves nothing, and runs nothing") {
  const std::string directory = output("printf %s $__bellhop_dir");
  CHECK(std::filesystem::status(directory).permissions() == std::filesystem::perms::owner_all);
  loop.wait(session.close());
  CHECK(loop.start(session.run("true")).failure().name() == "closed");
  CHECK_FALSE(std::filesystem::exists(directory));
}

TEST_CASE_FIXTURE(RunningAgent, "a session that cannot start, or is empty, says so") {
  CHECK(loop.start(agent.shell(ShellOptions().cwd("/nowhere"))).failure().field() == "cwd");
  CHECK(loop.start(ShellSession().run("true")).failure().name() == "closed");
}

}  // namespace
}  // namespace bellhop::test
