#include "command/display/prometheus.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <set>

namespace bellhop::command {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string escaped = boost::replace_all_copy(printable(value), "\\", "\\\\");
  boost::replace_all(escaped, "\"", "\\\"");
  return fmt::format("{}=\"{}\"", name, escaped);
}

double in_seconds(std::uint64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

class Exposition {
 public:
  /// Starts a metric. It is a counter if its name ends in `_total`, and otherwise a gauge.
  Exposition& metric(std::string_view name, std::string_view help) {
    name_ = fmt::format("bellhop_{}", name);
    heading_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                           name.ends_with("_total") ? "counter" : "gauge");
    labels_seen_.clear();
    return *this;
  }

  /// A repeated series is left out, since Prometheus would refuse it.
  template <class Number>
  Exposition& sample(Number value, const std::string& labels = {}) {
    if (!labels_seen_.insert(labels).second) return *this;
    text_ += std::exchange(heading_, {});
    text_ += fmt::format("{}{} {}\n", name_, labels.empty() ? "" : "{" + labels + "}", value);
    return *this;
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string name_;
  std::string heading_;
  std::set<std::string> labels_seen_;
};

/// A metric with one sample for each entry of a list. Its member is in milliseconds if its name
/// speaks of seconds.
template <class Entry>
struct ListMetric {
  std::string_view name;
  std::string_view help;
  std::uint64_t Entry::* member;
};

template <class Entry, class Labels>
void add_list(Exposition& out, const std::vector<Entry>& entries, Labels labels_of,
              std::initializer_list<ListMetric<std::type_identity_t<Entry>>> metrics) {
  for (const auto& [name, help, member] : metrics) {
    out.metric(name, help);
    for (const Entry& entry : entries) {
      if (name.ends_with("_seconds_total")) {
        out.sample(in_seconds(entry.*member), labels_of(entry));
      } else {
        out.sample(entry.*member, labels_of(entry));
      }
    }
  }
}

void add_cpu(Exposition& out, const CpuStats& cpu) {
  out.metric("cpus", "Processors online.").sample(cpu.count);
  out.metric("cpu_seconds_total", "Time of all processors, by mode.")
      .sample(in_seconds(cpu.user_ms), label("mode", "user"))
      .sample(in_seconds(cpu.system_ms), label("mode", "system"))
      .sample(in_seconds(cpu.idle_ms), label("mode", "idle"))
      .sample(in_seconds(cpu.iowait_ms), label("mode", "iowait"))
      .sample(in_seconds(cpu.steal_ms), label("mode", "steal"));
  out.metric("load1", "Load average over 1 minute.").sample(cpu.load1);
  out.metric("load5", "Load average over 5 minutes.").sample(cpu.load5);
  out.metric("load15", "Load average over 15 minutes.").sample(cpu.load15);
}

void add_memory(Exposition& out, const MemoryStats& memory) {
  out.metric("memory_size_bytes", "Memory of the guest.").sample(memory.total_bytes);
  out.metric("memory_available_bytes", "Memory available without swapping.")
      .sample(memory.available_bytes);
  out.metric("memory_cached_bytes", "Files in memory.").sample(memory.cached_bytes);
  out.metric("swap_size_bytes", "Swap space.").sample(memory.swap_total_bytes);
  out.metric("swap_free_bytes", "Unused swap space.").sample(memory.swap_free_bytes);
  out.metric("oom_kills_total", "Processes killed for lack of memory.").sample(memory.oom_kills);
}

}  // namespace

std::string prometheus_text(const StatsReport& report) {
  Exposition out;
  out.metric("uptime_seconds", "Time since the guest booted.").sample(in_seconds(report.uptime_ms));
  add_cpu(out, report.cpu);
  add_memory(out, report.memory);
  add_list(out, report.pressure,
           [](const PressureStats& each) { return label("resource", each.resource); },
           {
               {"pressure_some_seconds_total", "Time in which any task waited.",
                &PressureStats::some_ms},
               {"pressure_full_seconds_total", "Time in which all busy tasks waited.",
                &PressureStats::full_ms},
           });
  add_list(out, report.file_systems,
           [](const FileSystemStats& each) {
             return label("mountpoint", each.path) + ',' + label("fstype", each.type);
           },
           {
               {"filesystem_size_bytes", "Size.", &FileSystemStats::total_bytes},
               {"filesystem_used_bytes", "Space in use.", &FileSystemStats::used_bytes},
               {"filesystem_available_bytes", "Space left for users.",
                &FileSystemStats::available_bytes},
               {"filesystem_inodes", "Inodes.", &FileSystemStats::total_inodes},
               {"filesystem_free_inodes", "Unused inodes.", &FileSystemStats::free_inodes},
           });
  add_list(out, report.disks, [](const DiskStats& each) { return label("device", each.name); },
           {
               {"disk_reads_total", "Completed reads.", &DiskStats::reads},
               {"disk_read_bytes_total", "Bytes read.", &DiskStats::read_bytes},
               {"disk_writes_total", "Completed writes.", &DiskStats::writes},
               {"disk_written_bytes_total", "Bytes written.", &DiskStats::written_bytes},
               {"disk_busy_seconds_total", "Time with requests in flight.", &DiskStats::busy_ms},
           });
  add_list(
      out, report.network, [](const NetworkStats& each) { return label("device", each.name); },
      {
          {"network_received_bytes_total", "Bytes received.", &NetworkStats::received_bytes},
          {"network_received_packets_total", "Packets received.", &NetworkStats::received_packets},
          {"network_receive_errors_total", "Bad or dropped packets.",
           &NetworkStats::receive_errors},
          {"network_sent_bytes_total", "Bytes sent.", &NetworkStats::sent_bytes},
          {"network_sent_packets_total", "Packets sent.", &NetworkStats::sent_packets},
          {"network_send_errors_total", "Packets that could not be sent.",
           &NetworkStats::send_errors},
      });
  // Not `job`, which Prometheus itself sets. A command line is left out, since it may hold secrets.
  add_list(out, report.commands, [](const CommandStats& each) { return label("name", each.job); },
           {
               {"command_cpu_seconds_total", "Processor time of a command's tree.",
                &CommandStats::cpu_ms},
               {"command_memory_bytes", "Memory of a command's tree.", &CommandStats::memory_bytes},
               {"command_pids", "Processes and threads of a command's tree.", &CommandStats::pids},
           });
  return out.text();
}

}  // namespace bellhop::command
