#include "exec/job_memory.hpp"

#include <bellhop/error.hpp>

#include <fmt/core.h>

#include <malloc.h>

namespace bellhop::agent::exec {
namespace {

constexpr std::size_t worth_a_trim = 4 << 20;

std::size_t from_mib(std::size_t mib) { return std::min<std::size_t>(mib, SIZE_MAX >> 24U) << 20U; }

}  // namespace

JobMemory::JobMemory(std::size_t buffer_mib, std::size_t budget_mib,
                     std::function<void(std::size_t bytes)> report)
    : buffer_bytes_(from_mib(buffer_mib)),
      limit_(from_mib(budget_mib) / 2),
      report_(std::move(report)) {}

void JobMemory::check_room(const Job& job) const {
  std::size_t promised = job.reserved();
  if (promised == 0) return;
  for (const Job* other : jobs_) {
    if (other->owes_output()) promised += other->cost();
  }
  // The rest is for the other jobs, which could otherwise keep nothing at all.
  const std::size_t most = limit_ / 4 * 3;
  if (promised <= most) return;
  throw Error(Errc::busy,
              fmt::format("lossless jobs may hold {} KiB of the memory budget, and with "
                          "this one they would need {}",
                          most >> 10U, promised >> 10U));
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
  for (Job* job = nullptr; total > limit_ && (job = next_to_shed()) != nullptr;) {
    total -= job->cost();
    job->recording().shed(OutputPipe::chunk_bytes);
    total += job->cost();
  }
  report_(total);

  // A recording is many small blocks, whose pages glibc would otherwise keep.
  most_since_trim_ = std::max(most_since_trim_, total);
  if (most_since_trim_ - total < worth_a_trim) return;
  static_cast<void>(::malloc_trim(0));
  most_since_trim_ = total;
}

Job* JobMemory::next_to_shed() const {
  Job* fullest = nullptr;
  for (Job* job : jobs_) {
    if (job->owes_output() || job->cost() == 0) continue;
    if (job->has_exited() && !job->may_be_resumed()) return job;
    if (fullest == nullptr || job->cost() > fullest->cost()) fullest = job;
  }
  return fullest;
}

}  // namespace bellhop::agent::exec
