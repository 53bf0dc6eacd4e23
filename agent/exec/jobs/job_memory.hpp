#pragma once

#include "exec/jobs/job.hpp"

#include <bellhop/memory_budget.hpp>

#include <vector>

namespace bellhop::agent::exec {

/// Keeps the output buffers of all jobs within their share of the memory budget.
class JobMemory {
 public:
  JobMemory(std::size_t buffer_mib, MemoryBudget& budget);

  std::size_t buffer_bytes() const { return buffer_bytes_; }

  /// Throws `busy` if the job is lossless, and its buffers cannot be reserved.
  void check_room(const Job& job) const;
  void add(Job& job);
  void remove(Job& job);

  /// Call it when a job's buffer has changed in size. Finished jobs lose their output first, unless
  /// a reader may resume. Then the job with the most output loses its oldest bytes.
  void balance();

 private:
  std::size_t room() const;
  Job* next_to_trim() const;

  std::size_t buffer_bytes_;
  std::size_t limit_;
  const MemoryBudget* budget_;
  MemoryReservation share_;
  std::vector<Job*> jobs_;  // The oldest first.
};

}  // namespace bellhop::agent::exec
