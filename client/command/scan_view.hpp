#pragma once

#include <bellhop/methods/scan.hpp>

#include <map>
#include <span>

namespace bellhop::command {

/// A scan's findings, for a person: the worst first, and each fix once.
class ScanView {
 public:
  /// The guest chooses how many there are, so past a limit for each severity they are only counted.
  void add(const Finding& finding);

  void print_findings() const;
  static void print_verdict(std::span<const StageReport> stages, const ScanSummary& summary);

 private:
  struct Group {
    /// By check and fix: the subjects and their sentences.
    std::map<std::pair<std::string, std::string>, std::multimap<std::string, std::string>> checks;
    std::size_t bytes = 0;
    std::uint64_t left_out = 0;
  };

  std::map<Severity, Group> groups_;
};

/// As "1 high, 0 medium, 12 low".
std::string spell_counts(const FindingCounts& counts);

}  // namespace bellhop::command
