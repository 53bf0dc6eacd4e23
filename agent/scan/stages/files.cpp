#include "scan/check.hpp"
#include "scan/rights/changeable.hpp"

#include <fmt/format.h>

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
  std::string_view path = entry.path();
  if (path.starts_with("/snap/")) {  // Each /snap/NAME/REVISION is a system of its own.
    for (int level = 0; level < 3; ++level)
      path.remove_prefix(std::min(path.find('/', 1), path.size()));
  }
  return std::ranges::any_of(directories, [&](auto each) { return lies_within(path, each); });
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
  audit.add_finding(severity, entry.path(),
                    fmt::format("Whoever runs it gets {}; {}.", rights, remark));
}

void world_writable(Audit& audit, Entry& entry) {
  if (!entry.has_any(S_IWOTH)) return;
  if (!entry.is_file() && (!entry.is_directory() || entry.has_any(S_ISVTX))) return;
  constexpr auto on_roots_way = std::to_array<std::string_view>(
      {"/", "/root", "/usr", "/usr/local", "/usr/local/bin", "/usr/local/sbin"});
  const bool root_trusts_it = std::ranges::count(on_roots_way, entry.path()) > 0 ||
                              entry.is_within("/etc") || is_in_system_directory(entry);
  audit.add_finding(root_trusts_it ? Severity::high : Severity::medium, entry.path(),
                    entry.is_file()
                        ? "Every user can change this file."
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
  constexpr auto powerful_capabilities = std::to_array<std::pair<unsigned, std::string_view>>(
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

  const auto* const worst = std::ranges::find_if(
      powerful_capabilities, [&](auto each) { return (granted >> each.first & 1U) != 0; });
  if (worst != powerful_capabilities.end()) {
    audit.add_finding(
        is_usual_helper(entry) ? Severity::low : Severity::high, entry.path(),
        fmt::format("Whoever runs it gets {}, which is as good as root.", worst->second));
  } else {
    audit.add_finding(
        is_in_system_directory(entry) ? Severity::low : Severity::medium, entry.path(),
        fmt::format("Whoever runs it gets some of root's capabilities (mask {:#x}).", granted));
  }
}

void writable_startup(Audit& audit) {
  // clang-format off
  constexpr auto places = std::to_array<std::string_view>({
      "/etc/ld.so.preload", "/etc/inittab", "/etc/init", "/etc/init.d", "/etc/rc", "/etc/rc.d",
      "/etc/rc.local", "/etc/rc0.d", "/etc/rc1.d", "/etc/rc2.d", "/etc/rc3.d", "/etc/rc4.d",
      "/etc/rc5.d", "/etc/rc6.d", "/etc/rcS.d", "/etc/conf.d", "/etc/default", "/etc/local.d",
      "/etc/runlevels", "/init", "/sbin/init",

      "/etc/environment", "/etc/profile", "/etc/profile.d", "/etc/bash.bashrc", "/etc/bashrc",
      "/root/.profile", "/root/.bash_profile", "/root/.bashrc",

      "/etc/systemd/system", "/etc/systemd/user", "/etc/systemd/system-generators",
      "/run/systemd/system", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system",
      "/usr/lib/systemd/user", "/usr/lib/systemd/system-generators", "/lib/systemd/system",
      "/lib/systemd/system-generators",

      "/etc/crontab", "/etc/anacrontab", "/etc/cron.d", "/etc/cron.hourly", "/etc/cron.daily",
      "/etc/cron.weekly", "/etc/cron.monthly", "/etc/cron.yearly", "/etc/periodic",
      "/etc/crontabs/root", "/var/spool/cron/root", "/var/spool/cron/crontabs/root"});
  // clang-format on
  find_changeable(audit, places, "which root uses at start-up, at login or on a schedule");
}

constexpr auto files_table = std::to_array<Check>({
    {"files.setuid", set_id_file,
     "Unless the workload needs it, run chmod ug-s on it or remove it."},
    {"files.world_writable", world_writable,
     "Run chmod o-w on it, or chmod +t on a directory that users share."},
    {"files.capabilities", capabilities, "Unless the workload needs them, run setcap -r on it."},
    {"files.writable_startup", writable_startup,
     "Give it to root, and let nobody else write to it."},
});

}  // namespace

std::span<const Check> files_checks() { return files_table; }

}  // namespace bellhop::agent::scan
