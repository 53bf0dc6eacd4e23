#include "scan_view.hpp"

#include "output.hpp"

#include <boost/describe/enum_to_string.hpp>
#include <fmt/core.h>

namespace bellhop::command {

using boost::describe::enum_to_string;

void ScanView::add(const Finding& finding) {
  constexpr std::size_t most_bytes = 2 << 20;
  constexpr std::size_t overhead = 256;
  Group& group = groups_[finding.severity];
  if (group.bytes > most_bytes) {
    ++group.left_out;
    return;
  }
  group.bytes += overhead + finding.check.size() + finding.subject.size() + finding.message.size() +
                 finding.fix.size();
  group.checks[{printable(finding.check), printable(finding.fix)}].emplace(
      printable(finding.subject), printable(finding.message));
}

void ScanView::print_findings() const {
  for (const auto& [severity, group] : groups_) {
    const char* name = enum_to_string(severity, "");
    for (const auto& [heading, findings] : group.checks) {
      print(fmt::format("{:<8}{}\n", name, heading.first));
      Rows rows;
      for (const auto& [subject, message] : findings) rows.push_back({"      ", subject, message});
      print_table(rows);
      print(fmt::format("        Fix: {}\n\n", heading.second));
    }
    if (group.left_out > 0) {
      print(fmt::format("{:<8}and {} more, which --json lists\n\n", name, group.left_out));
    }
  }
}

void ScanView::print_verdict(std::span<const StageReport> stages, const ScanSummary& summary) {
  Rows rows;
  for (const StageReport& stage : stages) {
    const std::string reason = stage.reason ? ": " + printable(*stage.reason) : "";
    rows.push_back({printable(stage.stage), enum_to_string(stage.state, "") + reason});
  }
  print_table(rows);
  print(fmt::format("\n{}{}\n", spell_counts(summary.findings),
                    summary.partial ? "; the scan is partial" : ""));
}

std::string spell_counts(const FindingCounts& counts) {
  return fmt::format("{} high, {} medium, {} low", counts.high, counts.medium, counts.low);
}

}  // namespace bellhop::command
