#pragma once

#include "harness/program.hpp"

namespace bellhop::test {

/// Reads until `text` has come, and gives all that it read.
template <class Source>
std::string read_until(Loop& loop, Source& source, std::string_view text) {
  std::string all;
  while (all.find(text) == std::string::npos) {
    const auto chunk = loop.wait(source.read());
    REQUIRE_MESSAGE(chunk, "it ended after: ", all);
    all += chunk->bytes;
  }
  return all;
}

/// The rest of a job's output.
struct Transcript {
  Transcript(Loop& loop, Job& job);

  std::string out;
  std::string err;
  std::uint64_t lost = 0;
};

std::string read_rest(Loop& loop, Process& process);

/// What `seq count` prints.
std::string numbers_to(int count);

/// An agent, and short ways to run commands in it.
struct Commands : RunningAgent {
  using RunningAgent::RunningAgent;

  ExecResult run(const Command& command) { return loop.wait(agent.exec(command)); }
  ExecResult sh(const char* script) { return run(Command::shell(script)); }
  Process spawn(const Command& command) { return loop.wait(agent.spawn(command)); }
  std::string read(Process& process) { return loop.wait(process.read()).value().bytes; }

  Job start(const Command& command, const std::string& name = {}) {
    return loop.wait(agent.start(command, name));
  }
  Transcript transcript(const std::string& job, Job::Position from = {});

  /// Runs a job to its end, with none of its output sent.
  void finish(const Command& command, const std::string& name);

  /// With a space after each.
  std::string job_names();
};

}  // namespace bellhop::test
