#include "exec/jobs/job_memory.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::agent::exec {
namespace {

std::size_t from_mib(std::size_t mib) { return std::min<std::size_t>(mib, SIZE_MAX >> 24U) << 20U; }

}  // namespace

JobMemory::JobMemory(std::size_t buffer_mib, MemoryBudget& budget)
    : buffer_bytes_(from_mib(buffer_mib)),
      limit_(budget.limit() / 2),
      budget_(&budget),
      share_(&budget) {}

void JobMemory::check_room(const Job& job) const {
  std::size_t promised = job.reserved();
  if (promised == 0) return;
  for (const Job* other : jobs_) {
    if (other->owes_output()) promised += other->cost();
  }
  // The rest is for the other jobs, which could otherwise keep nothing at all.
  const std::size_t maximum = limit_ / 4 * 3;
  if (promised > maximum) {
    const Error refusal(Errc::busy,
                        fmt::format("lossless jobs may hold {} KiB of the memory budget, and with "
                                    "this one they would need {}",
                                    maximum >> 10U, promised >> 10U));
    throw job.reserved() <= maximum ? refusal.with_retry() : refusal;
  }
  if (job.reserved() > budget_->available()) {
    throw Error(Errc::busy, "the memory budget has no room for a lossless job's buffers")
        .with_retry();
  }
}

/// Where calls have taken the budget, jobs keep what they have, and can always have a little.
std::size_t JobMemory::room() const {
  return std::clamp(share_.bytes() + budget_->available(), limit_ / 8, limit_);
}

void JobMemory::add(Job& job) {
  jobs_.push_back(&job);
  balance();
}

void JobMemory::remove(Job& job) {
  std::erase(jobs_, &job);
  balance();
}

void JobMemory::balance() {
  std::size_t total = 0;
  for (const Job* job : jobs_) total += job->cost();
  const std::size_t maximum = room();
  for (Job* job = nullptr; total > maximum && (job = next_to_trim()) != nullptr;) {
    total -= job->cost();
    job->output_buffer().drop_oldest(OutputPipe::chunk_bytes);
    total += job->cost();
  }
  share_.set(total);
}

Job* JobMemory::next_to_trim() const {
  Job* fullest = nullptr;
  for (Job* job : jobs_) {
    if (job->owes_output() || job->cost() == 0) continue;
    if (job->has_exited() && !job->may_be_resumed()) return job;
    if (fullest == nullptr || job->cost() > fullest->cost()) fullest = job;
  }
  return fullest;
}

}  // namespace bellhop::agent::exec
