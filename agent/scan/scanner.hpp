#pragma once

#include "scan/check.hpp"
#include "scan/image/walk.hpp"

#include <list>

namespace bellhop::agent::scan {

/// Runs one scan in short slices of time, and produces the lines of its report.
///
/// The checks that run once come first, so that they finish even if the walk uses up the time
/// budget. One walk then serves all of the others.
class Scanner {
 public:
  /// Throws `invalid_params`, and touches no file.
  Scanner(const methods::ScanParams& params, Call& call);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  ~Scanner() = default;

  /// Works for a moment, and gives the report's next lines. It can block.
  std::string advance();

  bool is_done() const { return waiting_.empty() && walking_.empty(); }
  const ScanSummary& summary() const { return report_.summary(); }

  /// The scan's progress. It is nothing if that was reported a moment ago, and the scan goes on.
  std::optional<ScanProgress> take_progress();

 private:
  struct Stage {
    Audit audit;
    std::span<const Check> checks;
    bool needs_running_machine;
    std::size_t next_check = 0;  // The first that has not had its turn to run once.
  };

  void open_root();
  void step();
  void step_walk();
  void end_walk();

  std::string root_;
  Call& call_;
  Scope scope_;
  Report report_;
  std::list<Stage> waiting_;  // For their checks that run once.
  std::list<Stage> walking_;
  std::optional<Walk> walk_;
  std::string_view latest_stage_;
  std::uint64_t entries_ = 0;
  Time next_progress_;
  std::size_t reserved_ = 0;
};

}  // namespace bellhop::agent::scan
