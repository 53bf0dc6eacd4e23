#include "scan/check.hpp"
#include "scan/stages/startup.hpp"

#include <fmt/core.h>

#include <endian.h>
#include <linux/capability.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace bellhop::agent::scan {
namespace {

/// Where a distribution's packages put programs, which /usr/local and /opt are not.
bool is_in_system_directory(const Entry& entry) {
  constexpr auto directories = std::to_array<std::string_view>(
      {"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libexec", "/usr/bin", "/usr/sbin", "/usr/lib",
       "/usr/lib32", "/usr/lib64", "/usr/libexec"});
  return std::ranges::any_of(directories, [&](auto each) { return entry.is_within(each); });
}

/// What distributions ship with privileges, and have written for that.
bool is_usual_helper(const Entry& entry) {
  // clang-format off
  constexpr auto names = std::to_array<std::string_view>({
      "at", "bbsuid", "chage", "chfn", "chsh", "crontab", "dbus-daemon-launch-helper", "doas",
      "dotlockfile", "expiry", "fusermount", "fusermount3", "gpasswd", "mount", "newgidmap",
      "newgrp", "newuidmap", "pam_extrausers_chkpwd", "pam_timestamp_check", "passwd", "ping",
      "ping6", "pkexec", "polkit-agent-helper-1", "ssh-agent", "ssh-keysign", "su", "sudo",
      "umount", "unix_chkpwd", "utempter", "wall", "write"});
  // clang-format on
  return is_in_system_directory(entry) && std::ranges::count(names, entry.name()) > 0;
}

void set_id_file(Audit& audit, Entry& entry) {
  if (!entry.is_file() || !entry.has_any(S_ISUID | S_ISGID)) return;
  std::string_view rights = "the rights of its group";
  if (entry.has_any(S_ISUID)) {
    rights = audit.is_root(entry.status().st_uid) ? "root's rights" : "the rights of its owner";
  }
  Severity severity = Severity::high;
  std::string_view remark = "it lies outside the system's own directories";
  if (is_in_system_directory(entry)) {
    const bool is_usual = is_usual_helper(entry);
    severity = is_usual ? Severity::low : Severity::medium;
    remark = is_usual ? "it is a usual helper" : "it is none of the usual helpers";
  }
  audit.find(severity, entry.path(), fmt::format("Whoever runs it gets {}; {}.", rights, remark));
}

void world_writable(Audit& audit, Entry& entry) {
  if (!entry.has_any(S_IWOTH)) return;
  if (!entry.is_file() && (!entry.is_directory() || entry.has_any(S_ISVTX))) return;
  const bool root_trusts_it = entry.path() == "/" || entry.path() == "/usr" ||
                              entry.is_within("/etc") || is_in_system_directory(entry);
  audit.find(root_trusts_it ? Severity::high : Severity::medium, entry.path(),
             entry.is_file() ? "Every user can change this file."
                             : "Every user can replace or remove what this directory holds.");
}

/// The permitted and inheritable sets, from the attribute that holds them.
std::uint64_t capabilities_in(std::string_view attribute) {
  vfs_ns_cap_data data{};
  std::memcpy(&data, attribute.data(), std::min(attribute.size(), sizeof data));
  const auto half = [](auto sets) -> std::uint64_t {
    return le32toh(sets.permitted | sets.inheritable);
  };
  return half(data.data[0]) | half(data.data[1]) << 32U;
}

void capabilities(Audit& audit, Entry& entry) {
  // Each of these is enough to become root.
  constexpr auto mighty = std::to_array<std::pair<unsigned, std::string_view>>(
      {{CAP_CHOWN, "cap_chown"},
       {CAP_DAC_OVERRIDE, "cap_dac_override"},
       {CAP_DAC_READ_SEARCH, "cap_dac_read_search"},
       {CAP_FOWNER, "cap_fowner"},
       {CAP_SETGID, "cap_setgid"},
       {CAP_SETUID, "cap_setuid"},
       {CAP_SYS_MODULE, "cap_sys_module"},
       {CAP_SYS_RAWIO, "cap_sys_rawio"},
       {CAP_SYS_PTRACE, "cap_sys_ptrace"},
       {CAP_SYS_ADMIN, "cap_sys_admin"},
       {CAP_SYS_BOOT, "cap_sys_boot"},
       {CAP_MKNOD, "cap_mknod"},
       {CAP_SETFCAP, "cap_setfcap"}});

  // They do nothing on a file that cannot be run.
  if (!entry.is_file() || !entry.has_any(S_IXUSR | S_IXGRP | S_IXOTH)) return;
  const std::uint64_t granted = capabilities_in(entry.attribute(audit, "security.capability"));
  if (granted == 0) return;

  const auto* const worst =
      std::ranges::find_if(mighty, [&](auto each) { return (granted >> each.first & 1U) != 0; });
  if (worst != mighty.end()) {
    audit.find(is_usual_helper(entry) ? Severity::low : Severity::high, entry.path(),
               fmt::format("Whoever runs it gets {}, which is as good as root.", worst->second));
  } else {
    audit.find(
        is_in_system_directory(entry) ? Severity::low : Severity::medium, entry.path(),
        fmt::format("Whoever runs it gets some of root's capabilities (mask {:#x}).", granted));
  }
}

constexpr auto files_table = std::to_array<Check>({
    {"files.setuid", set_id_file,
     "Unless the workload needs it, run chmod ug-s on it or remove it."},
    {"files.world_writable", world_writable,
     "Run chmod o-w on it, or chmod +t on a directory that users share."},
    {"files.capabilities", capabilities, "Unless the workload needs them, run setcap -r on it."},
    {"files.writable_startup", writable_startup,
     "Give it, and all on the way to it, to root, and let nobody else write there."},
});

}  // namespace

std::span<const Check> files_checks() { return files_table; }

}  // namespace bellhop::agent::scan
