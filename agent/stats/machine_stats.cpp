#include "stats/machine_stats.hpp"

#include "runtime/mount_table.hpp"
#include "runtime/process_table.hpp"
#include "runtime/procfs.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace bellhop::agent::stats {
namespace {

/// Of file systems, of disks and of interfaces, since the workload can make any number.
constexpr std::size_t max_listed = 256;

/// The numbers of one line, by their place. One that is missing is zero.
class Columns {
 public:
  explicit Columns(std::string_view line) : words_(words_of(line)) {}

  std::string_view word(std::size_t index) const {
    return index < words_.size() ? words_[index] : "";
  }
  std::uint64_t operator[](std::size_t index) const {
    return parse_number<std::uint64_t>(word(index)).value_or(0);
  }

 private:
  std::vector<std::string_view> words_;
};

/// The kernel writes its fractions with exactly two decimals.
std::uint64_t hundredths(std::string_view text) {
  const std::uint64_t whole = parse_number<std::uint64_t>(cut(text, '.')).value_or(0);
  return whole * 100 + parse_number<std::uint64_t>(text).value_or(0);
}

double fraction(std::string_view text) { return static_cast<double>(hundredths(text)) / 100; }

CpuStats read_cpu() {
  const std::string text = read_proc_file("/proc/stat");
  if (text.empty()) throw Error(Errc::unsupported, "stats need /proc");
  std::string_view rest = text;
  // cpu user nice system idle iowait irq softirq steal
  const Columns ticks(cut(rest, '\n'));
  const auto in_ms = [](std::uint64_t count) { return count * 1000 / ticks_per_second(); };
  const std::string load_text = read_proc_file("/proc/loadavg");
  const Columns load(load_text);
  return {
      .count = static_cast<std::uint64_t>(::sysconf(_SC_NPROCESSORS_ONLN)),
      .user_ms = in_ms(ticks[1] + ticks[2]),
      .system_ms = in_ms(ticks[3] + ticks[6] + ticks[7]),
      .idle_ms = in_ms(ticks[4]),
      .iowait_ms = in_ms(ticks[5]),
      .steal_ms = in_ms(ticks[8]),
      .load1 = fraction(load.word(0)),
      .load5 = fraction(load.word(1)),
      .load15 = fraction(load.word(2)),
  };
}

MemoryStats read_memory() {
  const std::string text = read_proc_file("/proc/meminfo");
  const auto bytes = [&](std::string_view name) {
    return figure_in(text, name).value_or(0) * 1024;
  };
  return {
      .total_bytes = bytes("MemTotal:"),
      .available_bytes = bytes("MemAvailable:"),
      .cached_bytes = bytes("Cached:") + bytes("Buffers:"),
      .swap_total_bytes = bytes("SwapTotal:"),
      .swap_free_bytes = bytes("SwapFree:"),
      .oom_kills = machine_oom_kills().value_or(0),
  };
}

std::vector<PressureStats> read_pressure() {
  std::vector<PressureStats> all;
  for (const std::string resource : {"cpu", "memory", "io"}) {
    // some avg10=0.00 avg60=0.00 avg300=0.00 total=0, and then the same for "full"
    std::string text = read_proc_file("/proc/pressure/" + resource);
    if (text.empty()) continue;
    std::ranges::replace(text, '=', ' ');
    const Columns figures(text);
    all.push_back({resource, figures[8] / 1000, figures[17] / 1000, fraction(figures.word(2)),
                   fraction(figures.word(11))});
  }
  return all;
}

/// Each once, at its first mount that is not covered. Other kinds might wait for a server.
std::vector<FileSystemStats> read_file_systems() {
  std::vector<FileSystemStats> all;
  std::set<dev_t> seen;
  for (const Mount& mount : without_covered(list_own_mounts())) {
    if (all.size() == max_listed) break;
    if (mount.kind() != Mount::Kind::local || seen.contains(mount.device)) continue;
    struct statvfs space{};
    if (::statvfs(mount.point.c_str(), &space) < 0 || space.f_blocks == 0) continue;
    seen.insert(mount.device);
    const std::uint64_t block = space.f_frsize;
    all.push_back({mount.point, mount.type, space.f_blocks * block,
                   (space.f_blocks - space.f_bfree) * block, space.f_bavail * block, space.f_files,
                   space.f_ffree});
  }
  return all;
}

std::vector<DiskStats> read_disks() {
  constexpr std::uint64_t sector_bytes = 512;  // In these figures, whatever the disk's own are.
  std::vector<DiskStats> all;
  for (const std::string& name : list_proc_directory("/sys/block")) {
    if (all.size() == max_listed) break;
    if (read_proc_file(fmt::format("/sys/block/{}/size", name)) == "0") continue;
    // The columns are those of the kernel's Documentation/block/stat.rst.
    const std::string text = read_proc_file(fmt::format("/sys/block/{}/stat", name));
    const Columns figures(text);
    all.push_back({name, figures[0], figures[2] * sector_bytes, figures[4],
                   figures[6] * sector_bytes, figures[9]});
  }
  return all;
}

std::vector<NetworkStats> read_network() {
  const std::string text = read_proc_file("/proc/net/dev");
  std::vector<NetworkStats> all;
  for (std::string_view line : lines_of(text)) {
    if (!contains(line, ":") || all.size() == max_listed) continue;
    // NAME: bytes packets errors dropped and four more, for received and then for sent
    const std::string_view name = cut(line, ':');
    const Columns figures(line);
    all.push_back({name, figures[0], figures[1], figures[2] + figures[3], figures[8], figures[9],
                   figures[10] + figures[11]});
  }
  return all;
}

}  // namespace

StatsReport read_machine_stats() {
  return {
      .uptime_ms = ticks_since_boot() * 1000 / ticks_per_second(),
      .cpu = read_cpu(),
      .memory = read_memory(),
      .pressure = read_pressure(),
      .file_systems = read_file_systems(),
      .disks = read_disks(),
      .network = read_network(),
      .commands = {},
  };
}

}  // namespace bellhop::agent::stats
