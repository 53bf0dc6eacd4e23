#pragma once

#include "exec/jobs/job.hpp"

#include <bellhop/memory_budget.hpp>

#include <vector>

namespace bellhop::agent::exec {

/// Keeps the recordings of all jobs within their share of the memory budget.
class JobMemory {
 public:
  JobMemory(std::size_t buffer_mib, MemoryBudget& budget);

  std::size_t buffer_bytes() const { return buffer_bytes_; }

  /// Throws `busy` if the job is lossless, and its buffers cannot be promised.
  void check_room(const Job& job) const;
  void add(Job& job);
  void remove(Job& job);

  /// Call it when a job's cost has changed. Finished jobs lose their output first, but for those
  /// that may yet be resumed. Then the job that has the most loses its oldest.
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
