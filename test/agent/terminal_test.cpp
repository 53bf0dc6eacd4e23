#include "harness/commands.hpp"

namespace bellhop::test {
namespace {

Command on_terminal(const char* script) {
  return Command::shell(script).terminal({40, 120}).open_stdin();
}

TEST_CASE_FIXTURE(Commands, "a terminal has its size from the start, and is the command's own") {
  Process process =
      spawn(on_terminal("stty size; echo $TERM >&2; echo own >/dev/tty; ls /proc/self/fd | cat"));
  CHECK(read_rest(loop, process) == "40 120\r\nxterm-256color\r\nown\r\n0\r\n1\r\n2\r\n3\r\n");
}

TEST_CASE_FIXTURE(Commands, "a resize reaches a terminal, and needs one") {
  Process process =
      spawn(on_terminal("trap 'stty size; exit' WINCH; sleep 600 & echo ready; wait"));
  read_until(loop, process, "ready\r\n");
  loop.wait(process.resize({50, 132}));
  CHECK(read_rest(loop, process) == "50 132\r\n");
  CHECK_NOTHROW(loop.wait(process.resize({1, 1})));

  const Process piped = spawn(Command{"cat"}.open_stdin());
  CHECK(loop.failure(piped.resize({1, 1})).name() == "unsupported");
  CHECK(loop.failure(agent.exec(on_terminal("true"))).message() ==
        Contains("needs spawn or start"));
}

TEST_CASE_FIXTURE(Commands, "the end of a terminal's input is end of file, even within a line") {
  for (const char* typed : {"", "one\n", "one\ntwo"}) {
    Process process = spawn(on_terminal("echo =$(wc -c)"));
    loop.wait(process.write(typed));
    process.close_stdin();
    CHECK(read_rest(loop, process) == Contains("=" + std::to_string(std::string(typed).size())));
  }
  Process without_input = spawn(Command{"cat"}.terminal());
  CHECK(loop.wait(without_input.wait()).ok());
}

TEST_CASE_FIXTURE(Commands, "a slow reader gets a terminal's last byte") {
  Process process = loop.wait(
      agent.spawn(on_terminal("read go; head -c 7000 /dev/zero"), CallOptions().window(100)));
  const Watch watch(process.pid());
  process.close_stdin();
  loop.wait(agent.ping());
  REQUIRE(watch.ends());
  CHECK(read_rest(loop, process).size() == 7000);
}

TEST_CASE_FIXTURE(Commands, "a command may close its terminal and come back to it") {
  Process process = spawn(
      on_terminal("exec <&- >&- 2>&-; for i in 1 2 3; do /bin/true; done; echo back >/dev/tty"));
  CHECK(read_rest(loop, process) == "back\r\n");
  CHECK(loop.wait(process.wait()).ok());
}

TEST_CASE_FIXTURE(Commands, "a child left on a terminal is hung up on") {
  Process process = spawn(on_terminal("sleep 600 & echo $!; read go"));
  const Watch child(std::stoi(read_until(loop, process, "\n")));
  loop.wait(process.write("\n"));
  CHECK(loop.wait(process.wait()).ok());
  CHECK(child.ends());
}

TEST_CASE_FIXTURE(Commands, "a terminal's end of file lasts for every reader, and into raw mode") {
  Process process = spawn(Command::shell("cat; cat; exec bash --norc").terminal());
  CHECK(loop.wait(process.wait()).ok());
}

}  // namespace
}  // namespace bellhop::test
