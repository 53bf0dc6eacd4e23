// The members of `Jobs` that report on its commands.
#include "exec/jobs/jobs.hpp"

#include <algorithm>

namespace bellhop::agent::exec {

std::vector<const Jobs::Entry*> Jobs::entries_by_age() const {
  std::vector<const Entry*> entries;
  for (const auto& [name, each] : table_) {
    if (each.process) entries.push_back(&each);
  }
  for (const auto& [number, each] : left_behind_) entries.push_back(&each);
  std::ranges::sort(entries, {}, &Entry::number);
  return entries;
}

std::vector<JobInfo> Jobs::list() const {
  ProcessTable processes;
  std::vector<JobInfo> jobs;
  for (const Entry* each : entries_by_age()) {
    const ChildProcess& process = *each->process;
    JobInfo info = each->info;
    info.pid = process.pid();
    info.running = !process.has_exited();
    if (!info.running) {
      info.outcome = process.outcome();
      if (const std::size_t count = process.count_background(processes); count > 0) {
        info.background = count;
      }
    }
    if (info.running || info.detached || info.background) jobs.push_back(std::move(info));
  }
  return jobs;
}

std::vector<CommandStats> Jobs::usage() const {
  ProcessTable processes;
  std::vector<CommandStats> commands;
  for (const Entry* each : entries_by_age()) {
    ChildProcess& process = *each->process;
    if (process.has_exited() && process.count_background(processes) == 0) continue;
    commands.push_back({process.tree()->usage(processes), each->info.job, process.pid(),
                        each->info.title, !process.has_exited()});
  }
  return commands;
}

}  // namespace bellhop::agent::exec
