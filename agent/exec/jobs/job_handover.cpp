// The members of `Jobs` that pass its commands from one agent to the next.
#include "exec/jobs/jobs.hpp"
#include "runtime/heap.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>

#include <algorithm>

namespace bellhop::agent::exec {

bool Jobs::has_unfinished_job() const {
  const auto is_unfinished = [](const auto& each) {
    const Entry& entry = each.second;
    return (entry.process && entry.process->is_in_grace()) ||
           (entry.job && (entry.job->is_recording() || entry.job->owes_output()));
  };
  return std::ranges::any_of(table_, is_unfinished) ||
         std::ranges::any_of(left_behind_, is_unfinished);
}

std::vector<FinishedJob> Jobs::finished() {
  std::vector<FinishedJob> summaries;
  for (const Entry* each : entries_by_age()) {
    if (each->expiry) summaries.push_back(summarize(*each));
  }
  return summaries;
}

std::vector<SavedCommand> Jobs::save(const Fd& file) {
  std::vector<SavedCommand> commands;
  for (const Entry* each : entries_by_age()) {
    // The command of a call that was cut short has been killed, and only waits to be reaped.
    if (!each->job && !each->process->has_exited()) continue;

    SavedCommand saved{summarize(*each)};
    saved.is_job = each->job != nullptr;
    saved.process = each->process->save(saved.is_job && each->job->is_recording());
    if (saved.is_job) each->job->save(saved, file);
    if (saved.stdout_bytes + saved.stderr_bytes > 0) trim_heap();  // The file is in memory too.
    commands.push_back(std::move(saved));
  }
  return commands;
}

std::shared_ptr<Job> Jobs::adopt(const SavedCommand& saved, const Fd& file) {
  const std::shared_ptr<ChildProcess> process = launcher_.adopt(saved, saved.process);
  JobInfo info{.job = saved.job, .cmd = saved.cmd, .title = saved.title, .detached = saved.is_job};
  Entry adopted{std::move(info), ++inserted_, process, nullptr};
  if (!saved.is_job) {
    keep_while_in_background(std::move(adopted));
    return nullptr;
  }

  if (table_.contains(saved.job)) forget(saved.job);
  auto job = std::make_shared<Job>(saved, file, process, memory_.buffer_bytes(), clock_);
  adopted.job = job;
  adopted.survives_restart = !saved.unwritten;
  Entry& added = table_.emplace(saved.job, std::move(adopted)).first->second;
  memory_.add(*job);
  if (process->has_exited()) {
    forget_after(added, from_milliseconds(saved.expires_in_ms));
  } else {
    process->when_exited([this, name = saved.job](const Outcome& /*outcome*/) { on_exit(name); });
  }
  note(added);
  if (saved.is_recording && !saved.unwritten) {
    asio::co_spawn(executor_, record(job, nullptr), asio::detached);
  }
  return job;
}

}  // namespace bellhop::agent::exec
