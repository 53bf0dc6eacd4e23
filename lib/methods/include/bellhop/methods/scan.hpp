#pragma once

#include <bellhop/bytes.hpp>

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellhop {

/// How serious a finding is. A worse one compares greater.
enum class Severity : std::uint8_t {
  other,  ///< A value that only a later release knows.
  low,
  medium,
  high,
};
BOOST_DESCRIBE_ENUM(Severity, other, low, medium, high)

/// One weakness that a scan, which is a security audit of a guest or an image, has found.
struct Finding {
  std::string stage;
  std::string check;  ///< A stable id, such as "files.setuid".
  Severity severity = Severity::other;
  Bytes subject;  ///< A path in the scanned tree, an account, an address or a setting.
  std::string message;
  std::string fix;
};
BOOST_DESCRIBE_STRUCT(Finding, (), (stage, check, severity, subject, message, fix))

enum class ScanStageState : std::uint8_t {
  complete,
  partial,      ///< It left something out, so it may have missed a fault.
  unavailable,  ///< It does not apply here.
  other,        ///< A value that only a later release knows.
};
BOOST_DESCRIBE_ENUM(ScanStageState, complete, partial, unavailable, other)

/// How one stage of a scan ended. A stage is a named group of checks, such as "ssh".
struct ScanStage {
  std::string stage;
  ScanStageState state = ScanStageState::other;
  std::optional<std::string> reason = {};  ///< Why it is not complete.
};
BOOST_DESCRIBE_STRUCT(ScanStage, (), (stage, state, reason))

/// The number of findings of each severity.
struct FindingCounts {
  std::uint64_t high = 0;
  std::uint64_t medium = 0;
  std::uint64_t low = 0;

  void add(Severity severity) {
    if (severity == Severity::high) ++high;
    if (severity == Severity::medium) ++medium;
    if (severity == Severity::low) ++low;
  }

  bool operator==(const FindingCounts&) const = default;
};
BOOST_DESCRIBE_STRUCT(FindingCounts, (), (high, medium, low))

/// A scan's totals. It is the last line of the JSON report, and also the result of the call.
struct ScanSummary {
  int exit_code = 0;  ///< With `fail_on`, 1 if that tripped or the scan is partial.
  bool partial = false;
  FindingCounts findings;

  /// Whether the scan was complete, and `fail_on` did not trip. A partial scan may have missed a
  /// fault.
  bool passed() const { return exit_code == 0 && !partial; }

  bool operator==(const ScanSummary&) const = default;
};
BOOST_DESCRIBE_STRUCT(ScanSummary, (), (exit_code, partial, findings))

/// A progress event of a running scan.
struct ScanProgress {
  std::string stage;
  std::uint64_t entries = 0;  ///< How many files and directories the walk has seen.
  FindingCounts findings;
};
BOOST_DESCRIBE_STRUCT(ScanProgress, (), (stage, entries, findings))

namespace methods {

struct ScanParams {
  std::optional<Bytes> root = {};
  std::optional<std::vector<std::string>> stages = {};
  std::optional<bool> redact = {};       ///< Hide the machine's names, paths and addresses.
  std::optional<Severity> fail_on = {};  ///< A finding this severe, or worse, fails the scan.
  std::optional<std::uint64_t> budget_ms = {};  ///< After this long, it ends as partial.
};
BOOST_DESCRIBE_STRUCT(ScanParams, (), (root, stages, redact, fail_on, budget_ms))

}  // namespace methods
}  // namespace bellhop
