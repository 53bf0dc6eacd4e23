#include "harness/commands.hpp"

#include <sys/stat.h>

#include <csignal>
#include <list>

namespace bellhop::test {
namespace {

/// An agent, and those that an init would start after it.
struct Restarts : Commands {
  using Commands::Commands;

  void restart(int signal, const Words& flags = {}) {
    Program& last = successors.empty() ? program : successors.back();
    last.signal(signal);
    last.wait();
    Words words = {BELLHOP_AGENT, "--listen", socket};
    words.insert(words.end(), flags.begin(), flags.end());
    successors.emplace_back(words);
    agent = loop.wait(connect(socket));
  }

  std::list<Program> successors;
};

TEST_CASE_FIXTURE(Restarts,
                  "a job that a restart ended does not run twice, and its retry is told") {
  const Command once =
      Command::shell("echo ran >>" + (home / "runs") + "; setsid sleep 600 & echo $!; wait");
  Job job = start(once, "once");
  const Watch leader(job.pid());
  const Watch child(std::stoi(read_until(loop, job, "\n")));
  SUBCASE("the agent is killed") { restart(SIGKILL); }
  SUBCASE("it is stopped") { restart(SIGTERM); }
  SUBCASE("so is the next") {
    restart(SIGKILL);
    restart(SIGKILL);
  }
  CHECK(leader.ends());
  CHECK(child.ends());

  CHECK(loop.failure(agent.start(once, "once")).errc() == Errc::lost);
  CHECK(loop.wait(agent.jobs()).at(0).outcome.value().reason == ExitReason::lost);
  const Program::Result attached =
      Program({BELLHOP_COMMAND, "-c", socket, "attach", "once"}).wait();
  CHECK(attached.status == 137);
  CHECK(attached.err == Contains("the job was lost when the agent restarted"));
  CHECK(home.read("runs") == "ran\n");

  loop.wait(agent.remove_job("once"));
  CHECK(start(Command{"true"}, "once").started());
}

TEST_CASE_FIXTURE(
    Restarts, "a finished job keeps its outcome across a restart, and a removed one stays gone") {
  const Command fails = Command::shell("exit 3");
  finish(fails, "done");
  finish(fails, "removed");
  loop.wait(agent.remove_job("removed"));
  finish(Command{"true"}, "last");  // Its start is answered only once the journal is written.
  restart(SIGKILL);
  CHECK(job_names() == "done last ");
  Job retry = start(fails, "done");
  CHECK_FALSE(retry.started());
  CHECK(loop.wait(retry.wait()).exit_code == 3);
}

TEST_CASE_FIXTURE(Restarts,
                  "the next agent ends a call's command, and spares what a finished one left") {
  const pid_t daemon = std::stoi(sh("sleep 600 >/dev/null 2>&1 & echo $!").out.str());
  const Watch spared(daemon);
  // Its shell ends with the agent, as its input does, and leaves its child behind.
  Process process = spawn(Command::shell("sleep 600 & echo $!; cat").open_stdin());
  const Watch child(std::stoi(read_until(loop, process, "\n")));
  restart(SIGKILL);
  CHECK(child.ends());
  CHECK_FALSE(spared.has_ended());
  ::kill(daemon, SIGKILL);
}

TEST_CASE_FIXTURE(
    Restarts, "a job whose hour ran out while no agent ran is forgotten, and other files stay") {
  finish(Command{"true"}, "old");
  program.signal(SIGTERM);
  program.wait();
  output_of({"sh", "-c",
             R"(cd "$0"; sed -i 's/"expires_at_ms":[0-9]*/"expires_at_ms":1/' *; touch note)",
             socket + ".jobs"});
  successors.emplace_back(Words{BELLHOP_AGENT, "--listen", socket});
  agent = loop.wait(connect(socket));
  CHECK(start(Command{"true"}, "old").started());
  CHECK(std::filesystem::exists(socket + ".jobs/note"));
}

TEST_CASE("the next agent ends the job main, and starts it anew") {
  const Words flags = {"--run", "sh -c 'echo; exec sleep 600'"};
  Restarts guest(flags);
  Job first_main = guest.loop.wait(guest.agent.attach("main"));
  guest.loop.wait(first_main.read());
  const pid_t first = first_main.pid();
  const Watch old(first);
  guest.finish(Command{"true"}, "last");
  guest.restart(SIGKILL, flags);
  CHECK(old.ends());
  const JobInfo main = guest.loop.wait(guest.agent.jobs()).at(1);
  CHECK(main.job == "main");
  CHECK(main.running);
  CHECK(main.pid != first);
  guest.restart(SIGTERM);
}

TEST_CASE_FIXTURE(
    Restarts,
    "a journal is not acted on if its pid may be another's, or it is not the agent's own") {
  Job job = start(Command::shell("echo; exec sleep 600"), "job");
  loop.wait(job.read());
  const Watch process(job.pid());
  const auto edit = [&](const std::string& change) {
    output_of({"sh", "-c", "sed -i '" + change + "' \"$0\"/*", socket + ".jobs"});
  };
  SUBCASE("the process started later") { edit(R"(s/"started_by":[0-9]*/"started_by":0/)"); }
  SUBCASE("it is of another boot") { edit(R"(s/"boot_id":"/&x/)"); }
  SUBCASE("it is damaged") { edit("s/{//"); }
  SUBCASE("others may write it") { ::chmod((socket + ".jobs").c_str(), 0777); }
  restart(SIGKILL);
  CHECK(sh("true").ok());
  CHECK_FALSE(process.has_ended());
  ::kill(job.pid(), SIGKILL);
}

}  // namespace
}  // namespace bellhop::test
