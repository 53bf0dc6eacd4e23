#include "scan/scanner.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/params.hpp"
#include "support/encoding.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

namespace bellhop::agent::scan {
namespace {

// A slice ends at whichever comes first.
constexpr Duration slice_time(100);
constexpr std::size_t slice_bytes = 64 << 10;

struct StageKind {
  std::string_view name;
  std::span<const Check> (*checks)();
  bool needs_running_machine = false;
};

constexpr auto stage_kinds = std::to_array<StageKind>({
    {"files", files_checks},
    {"accounts", accounts_checks},
    {"secrets", secrets_checks},
    {"ssh", ssh_checks},
    {"clone", clone_checks},
    {"network", network_checks, true},
    {"kernel", kernel_checks, true},
    {"mounts", mounts_checks, true},
});

void check_stage_names(const std::vector<std::string>& names) {
  std::string known;
  for (const StageKind& kind : stage_kinds) known.append(known.empty() ? "" : ", ") += kind.name;
  // Otherwise `fail_on` would pass although nothing was checked.
  if (names.empty()) reject_param("stages", "is empty; the stages are " + known);
  for (const std::string& name : names) {
    if (std::ranges::count(stage_kinds, name, &StageKind::name) > 0) continue;
    reject_param("stages", fmt::format("holds \"{}\"; the stages are {}", excerpt(name), known));
  }
}

bool is_for_entries(const Check& check) {
  return std::holds_alternative<Check::ForEntry>(check.run);
}

/// Whatever goes wrong in one check, the others still run.
template <class... Subject>
void run_check(Audit& audit, const Check& check, Subject&... subject) try {
  if (const auto* run = std::get_if<void (*)(Audit&, Subject&...)>(&check.run)) {
    audit.begin(check.id, check.fix);
    (*run)(audit, subject...);
  }
} catch (const OverLimit&) {
  audit.skip(fmt::format("{} reached its limit", check.id));
} catch (const Error& error) {
  audit.skip(fmt::format("{} failed", check.id), error.message());
}

}  // namespace

Scanner::Scanner(const methods::ScanParams& params, Call& call)
    : root_(params.root ? absolute_path(*params.root, "root") : "/"),
      call_(call),
      scope_{call, expiry(Clock::now(), from_milliseconds(params.budget_ms.value_or(0)))},
      report_(params) {
  if (params.fail_on == Severity::other) reject_param("fail_on", "must be high, medium or low");
  if (params.stages) check_stage_names(*params.stages);
  for (const StageKind& kind : stage_kinds) {
    if (params.stages && std::ranges::count(*params.stages, kind.name) == 0) continue;
    waiting_.push_back({{kind.name, scope_, report_}, kind.checks(), kind.needs_running_machine});
  }
  latest_stage_ = waiting_.front().audit.stage();
}

void Scanner::open_root() {
  scope_.root = Fd(checked(::open(root_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), "open", root_));
  const struct stat root = stat_of(scope_.root, root_);
  scope_.is_running_machine = is_same_file(root, stat_at(AT_FDCWD, "/", "/").value_or(root));
  // Only root can give files away, so what another user unpacks is all that user's.
  if (!scope_.is_running_machine && root.st_uid == ::geteuid()) scope_.root_uid = root.st_uid;

  waiting_.remove_if([this](Stage& stage) {
    if (scope_.is_running_machine || !stage.needs_running_machine) return false;
    stage.audit.does_not_apply("it needs the running machine, and this is an image");
    report_.add(stage.audit.result());
    return true;
  });
}

std::string Scanner::advance() {
  if (!scope_.root) open_root();
  const Time end_of_slice = Clock::now() + slice_time;
  try {
    while (!is_done()) {
      const Time now = Clock::now();
      if (call_.is_over() || now >= scope_.deadline) throw Interrupted();
      if (now >= end_of_slice || report_.pending_bytes() >= slice_bytes) break;
      step();
    }
  } catch (const Interrupted&) {
    walking_.splice(walking_.end(), waiting_);
    for (Stage& stage : walking_) stage.audit.skip("the budget ran out");
    end_walk();
  }
  if (is_done()) report_.finish();

  const std::size_t memory = report_.pending_bytes() + (walk_ ? walk_->memory() : 0);
  if (memory > reserved_) call_.reserve(memory - std::exchange(reserved_, memory));
  return report_.take_lines();
}

void Scanner::step() {
  if (waiting_.empty()) {
    step_walk();
    return;
  }
  Stage& stage = waiting_.front();
  latest_stage_ = stage.audit.stage();
  if (stage.next_check < stage.checks.size()) {
    run_check(stage.audit, stage.checks[stage.next_check++]);
  } else if (std::ranges::any_of(stage.checks, is_for_entries)) {
    walking_.splice(walking_.end(), waiting_, waiting_.begin());
  } else {
    report_.add(stage.audit.result());
    waiting_.pop_front();
  }
}

void Scanner::step_walk() {
  if (!walk_) {
    latest_stage_ = walking_.front().audit.stage();
    walk_.emplace(scope_.root, [this](auto... gap) {
      for (Stage& stage : walking_) stage.audit.skip(gap...);
    });
  }
  Entry* const entry = walk_->next();
  if (entry == nullptr) {
    end_walk();
    return;
  }
  ++entries_;
  for (Stage& stage : walking_) {
    for (const Check& check : stage.checks) run_check(stage.audit, check, *entry);
  }
  entry->close();
}

void Scanner::end_walk() {
  for (const Stage& stage : walking_) report_.add(stage.audit.result());
  walking_.clear();
  walk_.reset();
}

std::optional<ScanProgress> Scanner::take_progress() {
  const Time now = Clock::now();
  if (now < next_progress_ && !is_done()) return std::nullopt;
  next_progress_ = now + slice_time;
  return ScanProgress{std::string(latest_stage_), entries_, summary().findings};
}

}  // namespace bellhop::agent::scan
