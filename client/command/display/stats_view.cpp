#include "command/display/stats_view.hpp"

#include "command/display/output.hpp"
#include "command/display/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace bellhop::command {
namespace {

/// A counter starts again if its device or command is replaced by another of the same name.
double growth(std::uint64_t now, std::uint64_t before) {
  return static_cast<double>(now >= before ? now - before : now);
}

std::string bytes_text(std::uint64_t bytes) { return size_text(static_cast<double>(bytes)); }

Cell figure_cell(std::string text) { return {.text = std::move(text), .is_number = true}; }

/// Turns counters into totals, or into rates where there is an earlier report.
class Interval {
 public:
  Interval(const StatsReport& report, const std::optional<StatsReport>& earlier)
      : before_(earlier.value_or(StatsReport())),
        milliseconds_(earlier ? std::max(growth(report.uptime_ms, earlier->uptime_ms), 1.0) : 0) {}

  const StatsReport& before() const { return before_; }

  Cell bytes(std::uint64_t now, std::uint64_t before) const {
    if (milliseconds_ == 0) return figure_cell(bytes_text(now));
    return figure_cell(size_text(growth(now, before) * 1000 / milliseconds_) + "/s");
  }

  Cell time(std::uint64_t now_ms, std::uint64_t before_ms) const {
    if (milliseconds_ == 0)
      return figure_cell(fmt::format("{:.1f} s", static_cast<double>(now_ms) / 1000));
    return figure_cell(fmt::format("{:.0f}%", growth(now_ms, before_ms) * 100 / milliseconds_));
  }

 private:
  StatsReport before_;
  double milliseconds_;
};

/// The entries of a list by their name. One that is not there reads as zeros.
template <class Entry, class Name>
std::map<std::string_view, Entry> by_name(const std::vector<Entry>& entries, Name Entry::* name) {
  std::map<std::string_view, Entry> found;
  for (const Entry& entry : entries) found.emplace(entry.*name, entry);
  return found;
}

/// Every heading but the first is aligned to the right, as figures are.
Rows table_with(std::initializer_list<const char*> headings) {
  Rows rows(1);
  for (const char* heading : headings) rows[0].push_back({heading, Colour::bold, !rows[0].empty()});
  return rows;
}

void print_section(const Rows& rows) {
  if (rows.size() == 1) return;
  print("\n");
  print_table(rows);
}

std::string describe_cpu(const CpuStats& now, const CpuStats& before) {
  const double user = growth(now.user_ms, before.user_ms);
  const double system = growth(now.system_ms, before.system_ms);
  const double iowait = growth(now.iowait_ms, before.iowait_ms);
  const double steal = growth(now.steal_ms, before.steal_ms);
  const double percent =
      std::max(user + system + iowait + steal + growth(now.idle_ms, before.idle_ms), 1.0) / 100;
  return fmt::format(
      "{:.0f}% user, {:.0f}% system, {:.0f}% iowait, {:.0f}% steal, of {} {}; load {:.2f} {:.2f} "
      "{:.2f}",
      user / percent, system / percent, iowait / percent, steal / percent, now.count,
      now.count == 1 ? "processor" : "processors", now.load1, now.load5, now.load15);
}

void print_summary(const StatsReport& report, const Interval& interval) {
  const MemoryStats& memory = report.memory;
  Fields fields = {
      {"CPU", describe_cpu(report.cpu, interval.before().cpu)},
      {"Memory", fmt::format("{} available of {}, {} cached, {} OOM kills",
                             bytes_text(memory.available_bytes), bytes_text(memory.total_bytes),
                             bytes_text(memory.cached_bytes), memory.oom_kills)},
  };
  if (memory.swap_total_bytes > 0) {
    fields.emplace_back("Swap", fmt::format("{} free of {}", bytes_text(memory.swap_free_bytes),
                                            bytes_text(memory.swap_total_bytes)));
  }
  std::string pressure;
  for (const PressureStats& each : report.pressure) {
    pressure += fmt::format("{}{} {:.1f}%", pressure.empty() ? "" : ", ", printable(each.resource),
                            each.some_percent);
  }
  if (!pressure.empty()) fields.emplace_back("Pressure", pressure);
  print_fields(fields);
}

void print_file_systems(const StatsReport& report) {
  Rows rows = table_with({"TYPE", "SIZE", "USED", "AVAILABLE", "MOUNTED ON"});
  for (const FileSystemStats& each : report.file_systems) {
    rows.push_back({{printable(each.type)},
                    figure_cell(bytes_text(each.total_bytes)),
                    figure_cell(bytes_text(each.used_bytes)),
                    figure_cell(bytes_text(each.available_bytes)),
                    {printable(each.path)}});
  }
  print_section(rows);
}

void print_disks(const StatsReport& report, const Interval& interval) {
  Rows rows = table_with({"DISK", "READ", "WRITTEN", "BUSY"});
  auto earlier = by_name(interval.before().disks, &DiskStats::name);
  for (const DiskStats& each : report.disks) {
    const DiskStats& before = earlier[each.name];
    rows.push_back({{printable(each.name)},
                    interval.bytes(each.read_bytes, before.read_bytes),
                    interval.bytes(each.written_bytes, before.written_bytes),
                    interval.time(each.busy_ms, before.busy_ms)});
  }
  print_section(rows);
}

void print_network(const StatsReport& report, const Interval& interval) {
  Rows rows = table_with({"INTERFACE", "RECEIVED", "SENT", "ERRORS"});
  auto earlier = by_name(interval.before().network, &NetworkStats::name);
  for (const NetworkStats& each : report.network) {
    const NetworkStats& before = earlier[each.name];
    rows.push_back({{printable(each.name)},
                    interval.bytes(each.received_bytes, before.received_bytes),
                    interval.bytes(each.sent_bytes, before.sent_bytes),
                    number_cell(each.receive_errors + each.send_errors)});
  }
  print_section(rows);
}

void print_commands(const StatsReport& report, const Interval& interval) {
  Rows rows = table_with({"JOB", "CPU", "MEMORY", "PIDS", "COMMAND"});
  auto earlier = by_name(interval.before().commands, &CommandStats::job);
  for (const CommandStats& each : report.commands) {
    const CommandStats& before = earlier[each.job];
    rows.push_back({{printable(each.job)},
                    interval.time(each.cpu_ms, before.cpu_ms),
                    figure_cell(bytes_text(each.memory_bytes)),
                    number_cell(each.pids),
                    {(each.running ? "" : "(left by) ") + printable(each.title)}});
  }
  print_section(rows);
}

}  // namespace

void print_stats(const StatsReport& report, const std::optional<StatsReport>& earlier) {
  const Interval interval(report, earlier);
  print_summary(report, interval);
  print_file_systems(report);
  print_disks(report, interval);
  print_network(report, interval);
  print_commands(report, interval);
}

}  // namespace bellhop::command
