#pragma once

#include <bellhop/client_options.hpp>
#include <bellhop/client_stream.hpp>
#include <bellhop/detail/line_buffer.hpp>
#include <bellhop/error.hpp>
#include <bellhop/methods/scan.hpp>

#include <exception>
#include <functional>
#include <vector>

namespace bellhop {

class ScanOptions {
 public:
  using Duration = std::chrono::milliseconds;
  using Progress = std::function<void(const ScanProgress& progress)>;

  ScanOptions() noexcept;

  /// An unpacked image, by its absolute path in the guest. Otherwise the running machine.
  ScanOptions& root(Bytes path) &;
  ScanOptions root(Bytes path) && { return std::move(root(std::move(path))); }

  /// Adds a stage to run. Without any, all run.
  ScanOptions& stage(std::string name) &;
  ScanOptions stage(std::string name) && { return std::move(stage(std::move(name))); }

  /// Hides the machine's names, paths and addresses.
  ScanOptions& redact() &;
  ScanOptions redact() && { return std::move(redact()); }

  /// A finding of this severity or a higher one sets the summary's `exit_code`.
  ScanOptions& fail_on(Severity severity) &;
  ScanOptions fail_on(Severity severity) && { return std::move(fail_on(severity)); }

  /// After this long the agent ends the scan, as partial; zero is never.
  ScanOptions& budget(Duration budget) &;
  ScanOptions budget(Duration budget) && { return std::move(this->budget(budget)); }

  /// After this long the scan fails with `timeout`; zero is never. Otherwise it has its budget and
  /// 10 min.
  ScanOptions& deadline(Duration deadline) &;
  ScanOptions deadline(Duration deadline) && { return std::move(this->deadline(deadline)); }

  /// Called as `CallOptions::progress` is, up to ten times a second.
  template <std::convertible_to<Progress> Callback>
  ScanOptions& progress(Callback&& callback) & {
    detail::refuse_closure_temporary<Callback, Progress>();
    progress_ = std::forward<Callback>(callback);
    return *this;
  }
  template <std::convertible_to<Progress> Callback>
  ScanOptions progress(Callback&& callback) && {
    return std::move(progress(std::forward<Callback>(callback)));
  }

 private:
  friend class Agent;
  CallOptions call_options() const;

  methods::ScanParams params_;
  std::optional<Duration> deadline_;
  Progress progress_;
};

/// A scan's report, read as the agent makes it. All of it is the guest's word.
///
/// It must stay in place while a read is pending, and takes one at a time. Cancelling a read loses
/// nothing. Dropping it ends the scan, as `cancel` does.
class Scan {
 public:
  /// An empty one, on which a read fails with `closed`.
  Scan() noexcept;

  /// Reads the lines of a report that was stored, by this or an earlier release.
  static Scan from_report(std::string_view lines);

  /// The next finding, or nothing after the last. A report that stops short of its summary, or
  /// that does not bear it out, is `bad_reply`, as every later read then is.
  asio::awaitable<std::optional<Finding>> read();

  /// The same, for a line of any kind and with all of its fields.
  asio::awaitable<std::optional<json::object>> read_record();

  /// Those that have ended, as far as the report has been read.
  const std::vector<ScanStage>& stages() const { return stages_; }

  /// Once a read has given nothing. Until then it is `partial`, so that no gate passes too early.
  const ScanSummary& summary() const { return summary_; }

  void cancel() noexcept { stream_.cancel(); }

 private:
  friend class Agent;

  asio::awaitable<std::optional<json::object>> next_record();
  json::object take(std::string_view line);
  void conclude();

  ClientStream stream_;
  std::optional<Severity> fail_on_;
  std::optional<json::value> result_;  // Of the call, if there was one and it has ended.
  bool has_all_lines_ = false;
  std::exception_ptr fault_;
  detail::LineBuffer lines_;
  std::vector<ScanStage> stages_;
  FindingCounts counted_;
  bool has_tripped_ = false;
  std::optional<ScanSummary> claimed_;
  ScanSummary summary_{.partial = true, .findings = {}};
};

}  // namespace bellhop
