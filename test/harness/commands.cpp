#include "harness/commands.hpp"

#include <algorithm>

namespace bellhop::test {

Transcript::Transcript(Loop& loop, Job& job) {
  while (const std::optional<JobChunk> chunk = loop.wait(job.read())) {
    (chunk->channel == "stdout" ? out : err) += chunk->bytes;
    lost += chunk->lost;
  }
}

std::string read_rest(Loop& loop, Process& process) {
  std::string all;
  while (const std::optional<Chunk> chunk = loop.wait(process.read())) all += chunk->bytes;
  return all;
}

std::string numbers_to(int count) {
  std::string lines;
  for (int number = 1; number <= count; ++number) lines += std::to_string(number) + '\n';
  return lines;
}

Transcript Commands::transcript(const std::string& job, Job::Position from) {
  Job attached = loop.wait(agent.attach(job, from));
  return {loop, attached};
}

void Commands::finish(const Command& command, const std::string& name) {
  start(command, name);
  // To attach would count as being sent the output.
  const auto has_ended = [&](const JobInfo& job) { return job.job == name && !job.running; };
  poll_until([&] { return std::ranges::any_of(loop.wait(agent.jobs()), has_ended); });
}

std::string Commands::job_names() {
  std::string names;
  for (const JobInfo& job : loop.wait(agent.jobs())) names += job.job + ' ';
  return names;
}

}  // namespace bellhop::test
