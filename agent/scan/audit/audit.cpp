#include "scan/audit/audit.hpp"

#include "methods/scan.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <cerrno>

namespace bellhop::agent::scan {
namespace {

// For one run of one check. An image chooses how many files include each other, and what they hold.
constexpr std::size_t max_to_read = 16 << 20;
constexpr std::size_t max_to_report = 1 << 20;

}  // namespace

void Audit::begin(std::string_view check_id, std::string_view fix) {
  check_id_ = check_id;
  fix_ = fix;
  input_bytes_ = 0;
  report_bytes_at_begin_ = report_.pending_bytes();
}

void Audit::add_finding(Severity severity, std::string_view subject, std::string message,
                        std::string_view fix) {
  if (report_.pending_bytes() - report_bytes_at_begin_ > max_to_report) throw OverLimit();
  report_.add({std::string(stage_), std::string(check_id_), severity,
               subject.substr(0, methods::max_scan_subject_bytes), std::move(message),
               std::string(fix.empty() ? fix_ : fix)});
}

void Audit::skip(std::string_view kind, std::string_view subject, std::string_view why) {
  std::string example = subject.empty() ? "" : mention(subject);
  if (!why.empty()) example += fmt::format(" ({})", why);
  skipped_.add(kind, subject, std::move(example));
}

void Audit::skip_unreadable(std::string_view path) {
  skip("could not read", path, std::generic_category().message(errno));
}

void Audit::count_input(std::size_t bytes) {
  if (scope_.call.is_over() || Clock::now() >= scope_.deadline) throw Interrupted();
  input_bytes_ += bytes;
  if (input_bytes_ > max_to_read) throw OverLimit();
}

ScanStage Audit::result() const {
  const std::string name(stage_);
  if (!skipped_.empty()) return {name, ScanStageState::partial, skipped_.describe()};
  return {name, not_applicable_ ? ScanStageState::unavailable : ScanStageState::complete,
          not_applicable_};
}

}  // namespace bellhop::agent::scan
