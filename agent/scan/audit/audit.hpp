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
  Time end_of_budget;
  Fd root = {};
  bool is_running_machine = false;

  /// Who stands for root: 0, or the agent's own user in an image that this user unpacked.
  uid_t root_uid = 0;
};

/// For each group that the image knows, whether a user other than root is in it.
using Memberships = std::map<gid_t, bool>;

/// Thrown to end a check whose caller has gone, or whose scan has spent its budget.
struct Interrupted : std::exception {};

/// Thrown to end a check that has read or found more than its limit.
struct OverLimit : std::exception {};

/// The context that the checks of one stage run in. They report their findings to it, and whatever
/// they had to skip. It is used on a worker thread.
class Audit {
 public:
  Audit(std::string_view stage, const Scope& scope, Report& report)
      : stage_(stage), scope_(scope), report_(report) {}

  // For checks.

  /// `message` is one sentence, in which whatever the machine chose has been through `mention`.
  /// `fix` replaces the check's own.
  void find(Severity severity, std::string_view subject, std::string message,
            std::string_view fix = {});

  std::string mention(std::string_view name) const { return report_.mention(name); }

  /// Makes the stage partial, with a reason that reads "`kind` `subject` (`why`)".
  void skip(std::string_view kind, std::string_view subject = {}, std::string_view why = {});

  /// The same, for a system call that has just failed.
  void skip_unreadable(std::string_view path);

  void does_not_apply(std::string reason) { not_applicable_ = std::move(reason); }

  /// Counts what the check takes into memory, and throws once that is too much or too late.
  void spend(std::size_t bytes);

  const Scope& scope() const { return scope_; }
  bool is_root(uid_t uid) const { return uid == 0 || uid == scope_.root_uid; }

  /// Kept here for `who_else_may`, which a check may call very often.
  std::optional<Memberships>& memberships() { return memberships_; }

  // For the scanner.

  std::string_view stage() const { return stage_; }
  void begin(std::string_view check_id, std::string_view fix);
  ScanStage verdict() const;

 private:
  std::string_view stage_;
  const Scope& scope_;
  Report& report_;
  SkippedItems skipped_;
  std::optional<std::string> not_applicable_;
  std::optional<Memberships> memberships_;

  std::string_view check_id_;
  std::string_view fix_;
  std::size_t spent_ = 0;
  std::size_t lines_before_ = 0;
};

}  // namespace bellhop::agent::scan
