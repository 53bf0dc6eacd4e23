#include "methods/scan.hpp"

#include "library/open_as.hpp"
#include "library/reject.hpp"
#include "support/encoding.hpp"
#include "support/time.hpp"

#include <bellhop/agent.hpp>

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace bellhop {
namespace {

/// Room for the longest subject, with every byte escaped.
constexpr std::size_t max_record = 8 * methods::max_scan_subject_bytes;

constexpr std::size_t max_stages = 64;

[[noreturn]] void reject_report(std::string_view complaint) {
  reject(Errc::bad_reply, fmt::format("the scan's report {}", complaint));
}

bool is_record(const json::object& record, std::string_view kind) {
  const json::value* found = record.if_contains("record");
  return found != nullptr && found->is_string() && found->get_string() == kind;
}

CallOptions call_options_for(const detail::ScanValues& scan) {
  CallOptions options;
  options.deadline(scan.deadline.value_or(from_milliseconds(scan.params.budget_ms.value_or(0)) +
                                          methods::default_scan_deadline));
  const auto decode_progress = [callback = scan.progress](const json::object& event) {
    ScanProgress progress;
    try {
      progress = from_result<ScanProgress>(event);
    } catch (const Error&) {
      return;  // An event may be dropped, and there is no caller to throw to.
    }
    callback(progress);
  };
  if (scan.progress) options.progress(decode_progress);
  return options;
}

}  // namespace

Scan::Scan() noexcept = default;

Scan::Scan(ClientStream stream, std::optional<Severity> fail_on)
    : stream_(std::move(stream)), fail_on_(fail_on) {}

Scan Scan::from_report(std::string_view lines) {
  Scan scan;
  scan.lines_.add(lines);
  if (!lines.ends_with('\n')) scan.lines_.add("\n");
  scan.has_all_lines_ = true;
  return scan;
}

asio::awaitable<std::optional<Finding>> Scan::read() {
  while (std::optional<json::object> record = co_await read_record()) {
    if (is_record(*record, "finding")) co_return from_result<Finding>(std::move(*record));
  }
  co_return std::nullopt;
}

asio::awaitable<std::optional<json::object>> Scan::read_record() {
  if (fault_) std::rethrow_exception(fault_);
  try {
    co_return co_await next_record();
  } catch (const Error& error) {
    if (error.errc() == Errc::bad_reply) {
      fault_ = std::current_exception();
      cancel();
    }
    throw;
  }
}

asio::awaitable<std::optional<json::object>> Scan::next_record() {
  for (;;) {
    if (const std::optional<std::string_view> line = lines_.next()) {
      if (line->empty() || *line == "\r") continue;
      co_return take(*line);
    }
    if (has_all_lines_) break;
    if (lines_.size() > max_record) reject_report("has a line without end");
    const std::optional<Chunk> chunk = co_await stream_.read();
    if (!chunk) {
      result_ = co_await stream_.wait();
      has_all_lines_ = true;
    } else if (chunk->channel == "stdout") {
      lines_.add(chunk->bytes);
    }
  }
  conclude();
  co_return std::nullopt;
}

json::object Scan::take(std::string_view line) {
  boost::system::error_code error;
  json::value parsed = line.size() > max_record ? nullptr : json::parse(line, error);
  if (!parsed.is_object()) reject_report(fmt::format("has the line \"{}\"", excerpt(line)));
  if (claimed_) reject_report("goes on after its summary");

  const json::object& record = parsed.get_object();
  if (is_record(record, "finding")) {
    const Severity severity = from_result<Finding>(parsed).severity;
    counted_.add(severity);
    has_tripped_ = has_tripped_ || (fail_on_ && severity >= *fail_on_);
  } else if (is_record(record, "stage")) {
    if (stages_.size() == max_stages) reject_report("has too many stages");
    stages_.push_back(from_result<ScanStage>(parsed));
  } else if (is_record(record, "summary")) {
    claimed_ = from_result<ScanSummary>(parsed);
  }
  return std::move(parsed.get_object());
}

/// Callers decide by the summary, so it must not report less than the lines do.
void Scan::conclude() {
  if (!claimed_ || lines_.size() > 0) reject_report("stops short of its summary");
  const auto any_is = [&](ScanStageState state) {
    return std::ranges::count(stages_, state, &ScanStage::state) > 0;
  };
  if (stages_.empty() || claimed_->findings != counted_ ||
      (has_tripped_ && claimed_->exit_code == 0) ||
      (any_is(ScanStageState::partial) && !claimed_->partial) ||
      (result_ && from_result<ScanSummary>(*result_) != *claimed_)) {
    reject_report("does not agree with its summary");
  }
  summary_ = *claimed_;
  if (any_is(ScanStageState::other)) summary_.partial = true;
}

asio::awaitable<Scan> Agent::scan(const ScanOptions& options) const {
  const detail::ScanValues& scan = options.values();
  return open_as<Scan>(open(methods::scan_stream, scan.params, call_options_for(scan)),
                       scan.params.fail_on);
}

}  // namespace bellhop
