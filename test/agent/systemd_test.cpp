#include "harness/program.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/asio/local/datagram_protocol.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <csignal>

namespace bellhop::test {
namespace {

TEST_CASE("systemd finds no fault in the units" * needs("systemd-analyze")) {
  const Folder units;
  // It checks that the program is there, and this one is not installed.
  units.write("bellhop-agent.service",
              boost::replace_all_copy(output_of({"cat", BELLHOP_SERVICE_UNIT}),
                                      BELLHOP_INSTALLED_AGENT, BELLHOP_AGENT));
  Words command = {"systemd-analyze", "verify", units / "bellhop-agent.service"};
  for (const std::string name : {"bellhop-agent.socket", "bellhop-agent-vsock.socket"}) {
    std::filesystem::copy_file(BELLHOP_SOURCE "/agent/systemd/" + name, units / name);
    command.push_back(units / name);
  }
  const Program::Result result = Program(command).wait();
  CHECK(result.status == 0);
  CHECK_MESSAGE(result.err.find("bellhop") == std::string::npos, result.err);
}

TEST_CASE("a first call activates the agent" * needs("systemd-socket-activate")) {
  const Folder folder;
  Program program({"systemd-socket-activate", "--listen", folder / "a.sock", BELLHOP_AGENT});
  Loop loop;
  const Agent agent = loop.wait(connect(folder / "a.sock"));

  const std::vector<ListenerReport> listeners = loop.wait(agent.status()).listeners.value();
  REQUIRE(listeners.size() == 1);
  CHECK(listeners[0].address == "unix:" + (folder / "a.sock"));
  CHECK(listeners[0].socket_activation);
  CHECK_FALSE(listeners[0].auto_selected);
  CHECK(loop.wait(agent.exec(Command::shell("echo $LISTEN_FDS; ls /proc/$$/fd"))).out ==
        "\n0\n1\n2\n");

  program.signal(SIGTERM);
  CHECK(program.wait().status == 0);
  CHECK(folder.names() == "a.sock");  // It is systemd's.
}

TEST_CASE("sockets that were promised must be there, unless promised to another process") {
  const Folder folder;
  const auto start = [&](const std::string& variables) {
    return Program({"sh", "-c", variables + " exec \"$@\" 3<&-", "sh", BELLHOP_AGENT, "--listen",
                    folder / "a.sock", "--run", "true", "--on-exit", "shutdown"})
        .wait();
  };
  CHECK(start("LISTEN_PID=1 LISTEN_FDS=1").status == 0);
  CHECK(start("LISTEN_PID=$$ LISTEN_FDS=1").status == 3);
  CHECK(start("LISTEN_PID=$$ LISTEN_FDS=1").err == Contains("the inherited descriptor 3"));
  CHECK(start("LISTEN_PID=$$ LISTEN_FDS=x").err == Contains("LISTEN_FDS is not a count"));
}

TEST_CASE("the service manager hears of the start and the stop") {
  const Folder folder;
  std::string name = folder / "notify";
  std::string bound = name;
  SUBCASE("on a path") {}
  SUBCASE("on an abstract name") {
    bound.insert(0, 1, '\0');
    name.insert(0, 1, '@');
  }
  Loop loop;
  asio::local::datagram_protocol::socket manager(loop.executor(), bound);
  const auto next_state = [&] {
    std::string state(64, '\0');
    state.resize(loop.wait(manager.async_receive(asio::buffer(state), asio::use_awaitable)));
    return state;
  };

  Program program({"env", "NOTIFY_SOCKET=" + name, BELLHOP_AGENT, "--listen", folder / "a.sock"});
  CHECK(next_state() == "READY=1");
  CHECK_NOTHROW(loop.wait(Agent(loop.executor(), folder / "a.sock").ping()));
  program.signal(SIGTERM);
  CHECK(next_state() == "STOPPING=1");
  CHECK(program.wait().status == 0);
}

}  // namespace
}  // namespace bellhop::test
