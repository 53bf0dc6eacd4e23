#include "harness/commands.hpp"

#include "harness/compat_host.hpp"
#include "harness/proof.hpp"
#include "vm/guest.hpp"

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Guest,
                  "a user gets its ids, groups, home and terminal, and none of root's powers") {
  const auto as = [&](const char* user, const char* script) {
    return loop.wait(agent().exec(Command::shell(script).user(user))).out;
  };
  const char* ids = "echo $(grep -E '^(Uid|Gid|Groups):' /proc/self/status)";
  CHECK(as("worker", ids) ==
        "Uid: 1000 1000 1000 1000 Gid: 1000 1000 1000 1000 Groups: 100 1000\n");
  CHECK(as("1000:users", ids) == "Uid: 1000 1000 1000 1000 Gid: 100 100 100 100 Groups: 100\n");
  CHECK(as("4242", ids) == "Uid: 4242 4242 4242 4242 Gid: 4242 4242 4242 4242 Groups: 4242\n");
  CHECK(as("worker", "echo $USER $LOGNAME $HOME $PWD >/dev/stdout") ==
        "worker worker /home/worker /home/worker\n");
  CHECK(as("worker",
           "grep -cE '^Cap(Prm|Eff|Amb):.0+$' /proc/self/status; cat /proc/self/oom_score_adj") ==
        "3\n0\n");

  Process process =
      loop.wait(agent().spawn(Command::shell("stat -c %U $(tty)").user("worker").terminal()));
  CHECK(read_rest(loop, process) == "worker\r\n");

  CHECK(loop.failure(agent().exec(Command{"true"}.user("worker").cwd("/root"))).message() ==
        "enter /root: permission denied");
  sh("chown root /home/worker; chmod 700 /home/worker");
  CHECK(as("worker", "pwd") == "/\n");
}

TEST_CASE_FIXTURE(Guest, "an agent that is not root cannot become another user, and says so") {
  const Command inner = Command{"/bellhop-agent", "--listen", "/tmp/a.sock"}.user("worker");
  loop.wait(agent().start(inner));
  const std::string bellhop = "bellhop -c /tmp/a.sock ";
  CHECK(sh(bellhop + "wait; " + bellhop + "exec -u worker id -un") == "worker\n");
  CHECK(sh(bellhop + "exec -u root id 2>&1 || echo $?") ==
        "bellhop: become the user root: operation not permitted\n125\n");
}

TEST_CASE_FIXTURE(Guest,
                  "a user who stops commands as they start cannot block the starting of others") {
  // A file that is open for writing keeps its starter waiting, which is the user's chance.
  sh("cp /bin/busybox /tmp/busy");
  const Process writer = begin("exec 3>>/tmp/busy; echo; read end");
  Process stopper = loop.wait(
      agent().spawn(Command::shell("echo; while :; do kill -STOP -1; done 2>&-").user("worker")));
  read_until(loop, stopper, "\n");

  std::vector<Pending<ExecResult>> victims;
  victims.reserve(4);
  for (int i = 0; i < 4; ++i)
    victims.push_back(loop.start(agent().exec(Command{"/tmp/busy"}.user("worker"))));
  for (auto& victim : victims) CHECK(victim.get().signal == "SIGKILL");
  CHECK(sh("echo served") == "served\n");
}

TEST_CASE_FIXTURE(Guest, "a server in the guest is reached through forward") {
  sh("echo page >/tmp/index.html; httpd -h /tmp -p 127.0.0.1:80; httpd -h /tmp -p '[::1]:81'");
  for (const std::uint16_t port : {std::uint16_t{80}, std::uint16_t{81}}) {
    Tunnel tunnel = loop.wait(agent().forward(port));
    loop.wait(tunnel.write("GET / HTTP/1.0\r\n\r\n"));
    tunnel.end();
    std::string answer;
    while (const auto bytes = loop.wait(tunnel.read())) answer += *bytes;
    CHECK(answer.starts_with("HTTP/1.1 200 OK"));
    CHECK(answer.ends_with("\r\n\r\npage\n"));
    loop.wait(tunnel.wait());
  }
}

TEST_CASE_FIXTURE(
    Guest, "a long line in the tables hides no user, and a hopeless one spares the agent's own") {
  const auto prepend = [&](const std::string& table, int bytes) {
    sh("(printf long:x:7:7:; head -c " + std::to_string(bytes) +
       " /dev/zero | tr '\\0' x; echo; cat " + table + ") >/tmp/t; cp /tmp/t " + table);
  };
  const Command as_worker = Command{"grep", "Groups", "/proc/self/status"}.user("worker");
  prepend("/etc/passwd", 20'000);
  prepend("/etc/group", 300'000);
  CHECK(loop.wait(agent().exec(as_worker)).out == Contains("100 1000"));
  prepend("/etc/passwd", 2'000'000);
  CHECK(loop.failure(agent().exec(as_worker)).message() == Contains("read /etc/passwd"));
  CHECK(sh("echo $USER") == "root\n");
}

TEST_CASE_FIXTURE(Guest, "an op host's hang-up is noticed on vsock behind requests that wait") {
  CompatHost host(dial());
  const json::value hello = host.ask(op("hello"));
  host.ask(op("auth", proof_for(image_key(), hello).as_object()));
  const json::value first = host.ask(
      op("exec.stream", params("cmd", "sh", "args", Words{"-c", "echo -n $$; exec sleep 600"})));
  for (int count = 0; count < 100; ++count) host.send(op("ping"));
  host.peer().close();
  sh("while [ -e /proc/" + std::string(first.at("data").as_string()) + " ]; do :; done");
}

}  // namespace
}  // namespace bellhop::test
