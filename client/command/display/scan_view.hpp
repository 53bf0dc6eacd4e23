#pragma once

#include <bellhop/methods/scan.hpp>

#include <map>
#include <span>
#include <tuple>

namespace bellhop::command {

/// A scan's findings, for a person: the worst first, and each fix once.
class ScanView {
 public:
  /// The guest chooses how many there are, so past a limit for each check they are only counted.
  void add(const Finding& finding);

  void print_findings() const;

 private:
  struct Heading {
    Severity severity;
    std::string check;
    std::string fix;

    bool operator<(const Heading& other) const {
      return std::tie(other.severity, check, fix) < std::tie(severity, other.check, other.fix);
    }
  };

  struct Group {
    std::map<std::pair<std::string, std::string>, std::uint64_t> rows;  // By subject and sentence.
    std::uint64_t left_out = 0;
  };

  std::map<Heading, Group> groups_;
  std::size_t bytes_ = 0;
  std::uint64_t left_out_ = 0;
};

void print_verdict(std::span<const ScanStage> stages, const ScanSummary& summary);

/// As "1 high, 0 medium, 12 low".
std::string format_counts(const FindingCounts& counts);

}  // namespace bellhop::command
