#include "methods/scan.hpp"
#include "support/time.hpp"

#include <bellhop/codec.hpp>
#include <bellhop/error.hpp>
#include <bellhop/scan.hpp>

namespace bellhop {

ScanOptions::ScanOptions() noexcept = default;

ScanOptions& ScanOptions::root(Bytes path) & {
  params_.root = std::move(path);
  return *this;
}

ScanOptions& ScanOptions::stage(std::string name) & {
  if (!params_.stages) params_.stages.emplace();
  params_.stages->push_back(std::move(name));
  return *this;
}

ScanOptions& ScanOptions::redact() & {
  params_.redact = true;
  return *this;
}

ScanOptions& ScanOptions::fail_on(Severity severity) & {
  params_.fail_on = severity;
  return *this;
}

ScanOptions& ScanOptions::budget(Duration budget) & {
  params_.budget_ms = budget < Duration::zero() ? 1 : budget.count();  // Overdue is not "never".
  return *this;
}

ScanOptions& ScanOptions::deadline(Duration deadline) & {
  deadline_ = deadline;
  return *this;
}

CallOptions ScanOptions::call_options() const {
  CallOptions options;
  options.deadline(deadline_.value_or(from_milliseconds(params_.budget_ms.value_or(0)) +
                                      methods::default_scan_deadline));
  const auto relay = [callback = progress_](const json::object& event) {
    ScanProgress progress;
    try {
      progress = from_result<ScanProgress>(event);
    } catch (const Error&) {
      return;  // An event may be dropped, and here there is nobody to throw to.
    }
    callback(progress);
  };
  if (progress_) options.progress(relay);
  return options;
}

}  // namespace bellhop
