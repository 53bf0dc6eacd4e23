#pragma once

#include "os/fd.hpp"
#include "scan/audit/report.hpp"
#include "scan/audit/skipped_items.hpp"
#include "support/time.hpp"

#include <bellhop/call.hpp>

#include <sys/types.h>

#include <exception>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace bellhop::agent::scan {

/// The root that is being scanned, and the options and limits of the scan.
struct Scope {
  const Call& call;
  Time deadline;  ///< When the scan's time budget runs out.
  Fd root = {};
  bool is_running_machine = false;  ///< The root is the live system, and not an image.

  /// The owner of the files that count as root's. It is 0, unless the agent's own user unpacked the
  /// image and so owns them.
  uid_t root_uid = 0;
};

/// For each group of the scanned system, whether it has a member other than root.
using Memberships = std::map<gid_t, bool>;

/// Thrown to end a check whose caller has gone, or whose scan has spent its budget.
struct Interrupted : std::exception {};

/// Thrown to end a check that has read or found more than its limit.
struct OverLimit : std::exception {};

/// A scan is divided into stages, such as `accounts` or `ssh`, and a stage into checks. An `Audit`
/// is what the checks of one stage are given: they report to it their findings, and whatever they
/// had to skip. It is used on a worker thread.
class Audit {
 public:
  Audit(std::string_view stage, const Scope& scope, Report& report)
      : stage_(stage), scope_(scope), report_(report) {}

  // For checks.

  /// `message` is one sentence. Pass each name that came from the scanned system through `mention`
  /// first. `fix` is advice for this finding; if empty, the check's general advice is used.
  void add_finding(Severity severity, std::string_view subject, std::string message,
                   std::string_view fix = {});

  /// Formats a name, a path or an address for a message. A redacted report hides it.
  std::string mention(std::string_view name) const { return report_.mention(name); }

  /// Records that something was not checked. The stage is then reported as `partial`, with a reason
  /// that reads "`kind` `subject` (`why`)".
  void skip(std::string_view kind, std::string_view subject = {}, std::string_view why = {});

  /// The same, for a system call that has just failed.
  void skip_unreadable(std::string_view path);

  void does_not_apply(std::string reason) { not_applicable_ = std::move(reason); }

  /// Counts bytes that the check has read. Throws `OverLimit` after too many, and `Interrupted`
  /// after the scan's deadline.
  void count_input(std::size_t bytes);

  const Scope& scope() const { return scope_; }
  bool is_root(uid_t uid) const { return uid == 0 || uid == scope_.root_uid; }

  /// A cache for the permission checks in scan/rights/access.cpp, which run very often.
  std::optional<Memberships>& memberships() { return memberships_; }

  // For the scanner.

  std::string_view stage() const { return stage_; }
  /// Starts a check. `fix` is its general advice.
  void begin(std::string_view check_id, std::string_view fix);
  ScanStage result() const;

 private:
  std::string_view stage_;
  const Scope& scope_;
  Report& report_;
  SkippedItems skipped_;
  std::optional<std::string> not_applicable_;
  std::optional<Memberships> memberships_;

  std::string_view check_id_;
  std::string_view fix_;
  std::size_t input_bytes_ = 0;
  std::size_t report_bytes_at_begin_ = 0;
};

}  // namespace bellhop::agent::scan
