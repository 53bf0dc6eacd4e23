#include "command/display/scan_view.hpp"

#include "command/display/output.hpp"
#include "command/display/table.hpp"

#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>

namespace bellhop::command {
namespace {

using boost::describe::enum_to_string;

std::string severity_label(Severity severity) {
  Colour colour = Colour::bold;
  if (severity == Severity::high) colour = Colour::red;
  if (severity == Severity::medium) colour = Colour::yellow;
  return paint(colour, fmt::format("{:<8}", enum_to_string(severity, "")));
}

}  // namespace

void ScanView::add(const Finding& finding) {
  constexpr std::size_t max_groups = 256;
  constexpr std::size_t max_rows = 1000;
  constexpr std::size_t max_bytes = 16 << 20;
  constexpr std::size_t max_heading = 1000;

  const Heading heading{finding.severity, printable(finding.check.substr(0, max_heading)),
                        printable(finding.fix.substr(0, max_heading))};
  if (groups_.size() == max_groups && !groups_.contains(heading)) {
    ++left_out_;
    return;
  }
  Group& group = groups_[heading];
  if (group.rows.size() == max_rows || bytes_ > max_bytes) {
    ++group.left_out;
    return;
  }
  const std::pair row(printable(finding.subject), printable(finding.message));
  if (++group.rows[row] == 1) bytes_ += sizeof row + row.first.size() + row.second.size();
}

void ScanView::print_findings() const {
  const auto print_left_out = [](std::uint64_t count) {
    if (count > 0) print(fmt::format("        and {} more, which --json lists\n", count));
  };
  for (const auto& [heading, group] : groups_) {
    print(severity_label(heading.severity) + heading.check + '\n');
    Rows rows;
    for (const auto& [row, count] : group.rows) {
      const std::string times = count > 1 ? fmt::format(" ({} times)", count) : "";
      rows.push_back({{"      "}, {row.first + times}, {row.second}});
    }
    print_table(rows);
    print_left_out(group.left_out);
    print(fmt::format("        Fix: {}\n\n", heading.fix));
  }
  print_left_out(left_out_);
}

void print_verdict(std::span<const ScanStage> stages, const ScanSummary& summary) {
  Rows rows;
  for (const ScanStage& stage : stages) {
    const std::string reason = stage.reason ? ": " + printable(*stage.reason) : "";
    const Colour colour = stage.state == ScanStageState::partial ? Colour::yellow : Colour::plain;
    rows.push_back({{printable(stage.stage)}, {enum_to_string(stage.state, "") + reason, colour}});
  }
  print_table(rows);
  print(fmt::format("\n{}{}\n", format_counts(summary.findings),
                    summary.partial ? "; the scan is partial" : ""));
}

std::string format_counts(const FindingCounts& counts) {
  return fmt::format("{} high, {} medium, {} low", counts.high, counts.medium, counts.low);
}

}  // namespace bellhop::command
