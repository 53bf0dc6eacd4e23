#include "os/directory.hpp"
#include "scan/check.hpp"
#include "scan/image/image.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace bellhop::agent::scan {
namespace {

struct Sysctl {
  std::string_view name;
  unsigned minimum;  // The values from `minimum` to `maximum` are safe.
  unsigned maximum;
  Severity severity;
  std::string_view danger;
};

constexpr unsigned any = UINT32_MAX;

// clang-format off
constexpr auto sysctls = std::to_array<Sysctl>({
    {"kernel.randomize_va_space", 2, any, Severity::medium, "Programs lie at addresses that can be guessed"},
    {"kernel.unprivileged_bpf_disabled", 1, any, Severity::medium, "Every user can load BPF programs into the kernel"},
    {"kernel.perf_event_paranoid", 2, any, Severity::medium, "Every user can profile the kernel"},
    {"kernel.kptr_restrict", 1, any, Severity::low, "The kernel does not hide its own addresses"},
    {"kernel.dmesg_restrict", 1, any, Severity::low, "Every user can read the kernel's log"},
    {"kernel.yama.ptrace_scope", 1, any, Severity::low, "A process can trace any other of its user"},
    {"vm.mmap_min_addr", 32768, any, Severity::medium, "Every user can map the lowest pages, where a null pointer leads"},
    {"vm.unprivileged_userfaultfd", 0, 0, Severity::medium, "Every user can stall the kernel inside a page fault"},
    {"fs.protected_hardlinks", 1, any, Severity::medium, "Every user can make a hard link to any file"},
    {"fs.protected_symlinks", 1, any, Severity::medium, "Root follows other users' links in shared directories"},
    {"fs.protected_fifos", 1, any, Severity::low, "Root writes to other users' FIFOs in shared directories"},
    {"fs.protected_regular", 1, any, Severity::low, "Root writes to other users' files in shared directories"},
    {"fs.suid_dumpable", 0, 0, Severity::low, "Privileged programs dump their memory when they crash"},
    {"dev.tty.ldisc_autoload", 0, 0, Severity::low, "Every user can have the kernel load line disciplines"},
});
// clang-format on

void sysctl(Audit& audit) {
  if (!require(audit, "/proc/sys/kernel")) return;
  for (const Sysctl& setting : sysctls) {
    std::string path = join_path("/proc/sys", setting.name);
    std::ranges::replace(path, '.', '/');
    const std::optional<std::string> text = read_lines(audit, path);
    if (!text) continue;  // This kernel was built without what it guards.
    const std::optional<unsigned> value = parse_number<unsigned>(trim(*text));
    if (value && *value >= setting.minimum && *value <= setting.maximum) continue;
    audit.add_finding(setting.severity, setting.name, fmt::format("{}.", setting.danger),
                      fmt::format("Set the sysctl to {}.", setting.minimum));
  }
}

void cpu_vulnerability(Audit& audit) {
  const std::string directory = "/sys/devices/system/cpu/vulnerabilities";
  if (!require(audit, directory)) return;
  for (const std::string& path : expand(audit, directory + "/*")) {
    const std::string text = read_lines(audit, path).value_or("");
    const std::string state = lower_case(text);
    if (!contains(state, "vulnerable") && !state.starts_with("unknown")) continue;
    const bool is_open = !contains(state, "mitigation:") && !state.starts_with("unknown");
    audit.add_finding(
        is_open ? Severity::medium : Severity::low, split_path(path).name,
        fmt::format("The kernel says of this flaw in the processor: {}.", printable(trim(text))));
  }
}

void no_vmgenid(Audit& audit) {
  // It is an ACPI driver up to Linux 6.9, and a platform driver since.
  if (!require(audit, "/sys/bus") ||
      !expand(audit, "/sys/bus/*/drivers/vmgenid/*/driver").empty()) {
    return;
  }
  audit.add_finding(
      Severity::medium, "vmgenid",
      "No VMGenID device tells the kernel of a restore, so clones start with the same "
      "random numbers.");
}

constexpr auto kernel_table = std::to_array<Check>({
    {"kernel.sysctl", sysctl, {}},
    {"kernel.cpu_vulnerability", cpu_vulnerability,
     "Update the kernel and the host's microcode, and boot with the mitigations on."},
    {"kernel.no_vmgenid", no_vmgenid,
     "Use a VMM with VMGenID and a kernel with CONFIG_VMGENID, or call machine.restored in each "
     "clone."},
});

}  // namespace

std::span<const Check> kernel_checks() { return kernel_table; }

}  // namespace bellhop::agent::scan
