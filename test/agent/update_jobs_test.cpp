#include "harness/binaries.hpp"
#include "harness/commands.hpp"
#include "harness/descriptors.hpp"

#include <csignal>

namespace bellhop::test {
namespace {

struct Updating : Updatable {
  using Updatable::Updatable;

  void update() { loop.wait(agent.update(binary)); }
  Job start(const Command& command, const std::string& name = "job") {
    return loop.wait(agent.start(command, name));
  }

  std::string binary = another_build();
};

TEST_CASE_FIXTURE(Updating,
                  "a running job crosses updates with its input, its output and its status") {
  Job job = start(Command::shell("echo before; echo oops >&2; cat; exit 3").open_stdin());
  for (const char* line : {"one\n", "two\n"}) {
    loop.wait(job.write(line));
    update();
  }
  CHECK(loop.wait(agent.status()).counters.jobs == 1);
  CHECK(loop.wait(agent.exec(Command::shell("ls /proc/$$/fd"))).out == "0\n1\n2\n");
  loop.wait(job.close_stdin());

  const Transcript transcript(loop, job);
  CHECK(transcript.out == "before\none\ntwo\n");
  CHECK(transcript.err == "oops\n");
  CHECK(transcript.lost == 0);
  CHECK(loop.wait(job.wait()).exit_code == 3);
}

TEST_CASE_FIXTURE(Updating, "no byte of a lossless job is lost, read or not, running or finished") {
  Job waiting = start(Command{"seq", "400000"}.lossless(), "waiting");
  Job finished = start(Command{"echo", "precious"}.lossless(), "finished");
  poll_until([&] { return !loop.wait(agent.jobs()).back().running; });
  update();
  const std::string first = loop.wait(waiting.read()).value().bytes;
  update();
  CHECK((first + Transcript(loop, waiting).out == numbers_to(400'000)));
  CHECK(Transcript(loop, finished).out == "precious\n");
}

TEST_CASE_FIXTURE(Updating,
                  "a reader goes on through an update, and learns at once of a real stop") {
  Job job = start(Command::shell("echo ready; cat").open_stdin());
  loop.wait(job.read());
  auto reading = loop.start(job.read());
  auto updating = loop.start(agent.update(binary));
  poll_until([&] {
    loop.settle();
    return std::filesystem::file_size(path) == binary.size();
  });
  loop.wait(job.write("meanwhile"));
  CHECK(reading.get().value().bytes == "meanwhile");
  updating.get();

  program.signal(SIGTERM);
  CHECK(loop.failure(job.read()).name() == "stopped");
  CHECK(program.wait().status == 0);
}

TEST_CASE_FIXTURE(Updating, "input that is sent again after an update is written once") {
  Job job = start(Command{"cat"}.open_stdin());
  const auto send = [&] {
    return loop.wait(agent.call("exec.input", params("job", "job", "writer", "w", "sequence", 1),
                                CallOptions().body("once")));
  };
  send();
  update();
  CHECK(send().at("bytes_written") == 4);
  loop.wait(job.close_stdin());
  CHECK(Transcript(loop, job).out == "once");
}

TEST_CASE_FIXTURE(Updating, "a job on a terminal keeps it") {
  Job job = start(Command::shell("read -r _; stty size").terminal().open_stdin());
  update();
  loop.wait(job.resize({30, 100}));
  loop.wait(job.write("\n"));
  CHECK(Transcript(loop, job).out == "\r\n30 100\r\n");
}

TEST_CASE_FIXTURE(Updating, "a job that exits during an update has its true outcome") {
  // It exits as soon as the old agent has let go of its binary, which is before the new one runs.
  const std::string exe = "/proc/$PPID/exe";
  Job job = start(Command::shell("exec 9<" + exe + "; echo; while [ " + exe +
                                 " -ef /dev/fd/9 ]; do :; done; exit 5"));
  loop.wait(job.read());
  update();
  CHECK(loop.wait(job.wait()).exit_code == 5);
}

TEST_CASE_FIXTURE(Updating, "a timeout and kill_after cross an update") {
  Job job = start(Command::shell("trap 'echo term' TERM; while :; do sleep 600; done")
                      .timeout(2s)
                      .kill_after(1s));
  update();
  CHECK(Transcript(loop, job).out == "term\n");
  const Outcome outcome = loop.wait(job.wait());
  CHECK(outcome.reason == ExitReason::timeout);
  CHECK(outcome.signal == "SIGKILL");
  CHECK(outcome.duration_ms >= 2900);
}

TEST_CASE_FIXTURE(Updating, "background processes stay listed, and can be killed") {
  const Watch sleeper(
      std::stoi(loop.wait(agent.exec(Command::shell("sleep 600 & echo $!"))).out.str()));
  const json::value listed = loop.wait(agent.call("exec.list"));
  update();
  CHECK(loop.wait(agent.call("exec.list")) == listed);
  loop.wait(agent.signal(loop.wait(agent.jobs()).at(0).job, Signal(SIGKILL).background()));
  CHECK(sleeper.ends());
}

TEST_CASE_FIXTURE(Updating, "the command of a call ends with its connection") {
  Process call = loop.wait(agent.spawn(Command{"sleep", "600"}));
  const Watch sleeper(call.pid());
  update();
  CHECK(loop.failure(call.wait()).name() == "stopped");
  CHECK(sleeper.ends());
  CHECK(loop.wait(agent.jobs()).empty());
}

TEST_CASE_FIXTURE(Updating, "updates with a running job leave no descriptor behind") {
  Job job = start(Command{"cat"}.open_stdin());
  update();
  const std::size_t first = descriptors_of(program.pid());
  update();
  CHECK(descriptors_of(program.pid()) == first);
  loop.wait(job.close_stdin());
}

TEST_CASE("the job main runs on, loses no line, and still stops the agent when it ends") {
  const Folder notes;
  const std::string script =
      "i=0; until [ -e " + (notes / "enough") + " ]; do echo $((i += 1)); done; echo end";
  Updating running({"--run", "sh -c '" + script + "'", "--on-exit", "shutdown"});
  for (int count = 0; count < 3; ++count) running.update();
  notes.write("enough", "");

  const Program::Result result = running.program.wait();
  CHECK(result.status == 0);
  CHECK((result.out ==
         numbers_to(static_cast<int>(std::ranges::count(result.out, '\n')) - 1) + "end\n"));
}

}  // namespace

}  // namespace bellhop::test
