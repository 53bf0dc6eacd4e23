#pragma once

#include <bellhop/methods/scan.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace bellhop::agent::scan {

/// Writes a scan's lines, and keeps its totals.
class Report {
 public:
  explicit Report(const methods::ScanParams& params)
      : redacts_(params.redact.value_or(false)), fail_on_(params.fail_on) {}

  /// Formats a name, a path or an address for a finding's message. A redacted report hides it.
  std::string mention(std::string_view name) const;

  void add(Finding finding);
  void add(const ScanStage& stage);
  void finish();

  std::size_t pending_bytes() const { return lines_.size(); }
  std::string take_lines() { return std::exchange(lines_, {}); }
  const ScanSummary& summary() const { return summary_; }

 private:
  bool redacts_;
  std::optional<Severity> fail_on_;
  ScanSummary summary_;
  std::string lines_;
};

}  // namespace bellhop::agent::scan
