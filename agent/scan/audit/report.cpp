#include "scan/audit/report.hpp"

#include "support/encoding.hpp"
#include "support/json_writer.hpp"

#include <bellhop/codec.hpp>

namespace bellhop::agent::scan {
namespace {

constexpr std::string_view redacted = "[redacted]";
constexpr std::size_t max_mention = 200;

template <class Record>
void write_line(std::string& lines, std::string_view kind, const Record& record) {
  json::value line = params("record", kind);
  const json::value fields = to_json(record);
  line.get_object().insert(fields.get_object().begin(), fields.get_object().end());
  Buffer text;
  JsonWriter(text).value(line, 0);
  lines += text.view();
  lines += '\n';
}

}  // namespace

std::string Report::mention(std::string_view name) const {
  return redacts_ ? std::string(redacted) : excerpt(name, max_mention);
}

void Report::add(Finding finding) {
  if (redacts_) finding.subject = redacted;
  summary_.findings.add(finding.severity);
  if (fail_on_ && finding.severity >= *fail_on_) summary_.exit_code = 1;
  write_line(lines_, "finding", finding);
}

void Report::add(const ScanStage& stage) {
  if (stage.state == ScanStageState::partial) {
    summary_.partial = true;
    if (fail_on_) summary_.exit_code = 1;  // What was left out may hold a fault.
  }
  write_line(lines_, "stage", stage);
}

void Report::finish() { write_line(lines_, "summary", summary_); }

}  // namespace bellhop::agent::scan
