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

namespace detail {

struct ScanValues {
  methods::ScanParams params;
  std::optional<std::chrono::milliseconds> deadline;
  std::function<void(const ScanProgress& progress)> progress;
};

}  // namespace detail

/// The options of `Agent::scan`.
class ScanOptions : public detail::Options<detail::ScanValues> {
 public:
  using Duration = std::chrono::milliseconds;
  using Progress = std::function<void(const ScanProgress& progress)>;

  ScanOptions() = default;

  /// An unpacked image, by its absolute path in the guest. The default is the running machine.
  BELLHOP_SETTER(ScanOptions, root(Bytes path), values_.params.root = std::move(path))

  /// Adds a stage to run. Without any, all run.
  BELLHOP_SETTER(ScanOptions, stage(std::string name),
                 detail::get_or_create(values_.params.stages).push_back(std::move(name)))

  /// Hides the machine's names, paths and addresses.
  BELLHOP_SETTER(ScanOptions, redact(), values_.params.redact = true)

  /// A finding of this severity or a higher one sets the summary's `exit_code`.
  BELLHOP_SETTER(ScanOptions, fail_on(Severity severity), values_.params.fail_on = severity)

  /// After this long the agent ends the scan, as partial. Zero is never, and a negative time has
  /// already run out.
  BELLHOP_SETTER(ScanOptions, budget(Duration time),
                 values_.params.budget_ms = time.count() < 0 ? 1 : time.count())

  /// After this long the scan fails with `timeout`; zero is never. The default is its budget plus
  /// 10 min.
  BELLHOP_SETTER(ScanOptions, deadline(Duration time), values_.deadline = time)

  /// Called as `CallOptions::progress` is, up to ten times a second.
  BELLHOP_SETTER(ScanOptions, progress(detail::Callback<Progress> callback),
                 values_.progress = callback.take())
};

/// A scan's report, read as the agent makes it. It all comes from the guest, which may lie.
///
/// It must stay in place while a read is pending, and takes one at a time. Cancelling a read loses
/// nothing. Dropping it ends the scan, as `cancel` does.
class Scan {
 public:
  /// An empty scan, on which a read fails with `closed`.
  Scan() noexcept;
  /// For the library's own use.
  Scan(ClientStream stream, std::optional<Severity> fail_on);

  asio::any_io_executor get_executor() const { return stream_.get_executor(); }

  /// Reads the lines of a report that was stored, by this or an earlier release.
  static Scan from_report(std::string_view lines);

  /// The next finding, or nothing after the last. A report that stops short of its summary, or
  /// that does not bear it out, is `bad_reply`, as every later read then is.
  asio::awaitable<std::optional<Finding>> read();

  /// The same, for a line of any kind and with all of its fields.
  asio::awaitable<std::optional<json::object>> read_record();

  /// The stages that have ended, as far as the report has been read.
  const std::vector<ScanStage>& stages() const { return stages_; }

  /// The summary, once a read has given nothing. Until then it is `partial`, so `passed` is false.
  const ScanSummary& summary() const { return summary_; }

  void cancel() noexcept { stream_.cancel(); }

  BELLHOP_TOKEN_OVERLOAD(read)
  BELLHOP_TOKEN_OVERLOAD(read_record)

 private:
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
