#include "scan/stages/startup.hpp"

#include "scan/access.hpp"
#include "support/directory.hpp"
#include "support/file.hpp"
#include "support/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace bellhop::agent::scan {
namespace {

// clang-format off
constexpr auto startup_places = std::to_array<std::string_view>({
    "/init", "/sbin/init", "/usr/sbin/init", "/etc/inittab", "/etc/init", "/etc/init.d", "/etc/rc",
    "/etc/rc.d", "/etc/rc.local", "/etc/rc0.d", "/etc/rc1.d", "/etc/rc2.d", "/etc/rc3.d",
    "/etc/rc4.d", "/etc/rc5.d", "/etc/rc6.d", "/etc/rcS.d", "/etc/conf.d", "/etc/default",
    "/etc/local.d", "/etc/runlevels", "/etc/ld.so.preload", "/etc/profile", "/etc/profile.d",
    "/etc/systemd/system", "/etc/systemd/system-generators", "/run/systemd/system",
    "/lib/systemd/system", "/lib/systemd/system-generators", "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system", "/usr/lib/systemd/system-generators",
    "/etc/crontab", "/etc/anacrontab", "/etc/cron.d", "/etc/cron.hourly", "/etc/cron.daily",
    "/etc/cron.weekly", "/etc/cron.monthly", "/etc/cron.yearly", "/etc/periodic",
    "/etc/crontabs/root", "/var/spool/cron/root", "/var/spool/cron/crontabs/root",
});
// clang-format on

bool is_startup(std::string_view path) {
  return std::ranges::any_of(startup_places, [&](auto place) { return lies_within(path, place); });
}

bool holds_startup(Audit& audit, std::string_view directory) {
  return std::ranges::any_of(startup_places, [&](std::string_view place) {
    return (directory == "/" || lies_within(place, directory)) &&
           locate(audit, std::string(place), LastLink::kept);
  });
}

/// In a sticky directory, only its owner can replace what is root's.
std::optional<std::string> who_may_replace_in(Audit& audit, const Located& directory,
                                              std::string_view path) {
  const bool is_sticky = (directory.status.st_mode & S_ISVTX) != 0;
  if (is_sticky && audit.is_root(directory.status.st_uid)) return std::nullopt;
  return who_else_may(audit, Right::write, directory, path);
}

/// The first user who can change the way from `link` to its target, or the target. What has a
/// finding of its own is passed over.
std::optional<std::string> who_may_steer(Audit& audit, std::string_view link) {
  constexpr int most_links = 40;  // As in the kernel.
  auto [at, way] = split_path(link);
  for (int links = 0; !way.empty() && links <= most_links;) {
    std::string_view rest = way;
    const std::string name(cut(rest, '/'));
    way = std::string(rest);
    if (name == "..") at = split_path(at).parent;
    if (!is_plain_name(name)) continue;

    const std::string path = join_path(at, name);
    const std::optional<Located> next = locate(audit, path, LastLink::kept);
    if (!next) {  // Who can make it?
      const std::optional<Located> parent = is_startup(at) ? std::nullopt : locate(audit, at);
      return parent ? who_else_may(audit, Right::write, *parent, at) : std::nullopt;
    }
    const mode_t mode = next->status.st_mode;
    if (S_ISLNK(mode)) {
      way = join_path(read_link(next->place).value_or(""), way);
      if (way.starts_with('/')) at = "/";
      ++links;
      continue;
    }
    at = path;
    if (is_startup(path) || !(S_ISREG(mode) || S_ISDIR(mode))) continue;
    auto who = way.empty() ? who_else_may(audit, Right::write, *next, path)
                           : who_may_replace_in(audit, *next, path);
    if (who) return who;
  }
  return std::nullopt;
}

}  // namespace

void writable_startup(Audit& audit, Entry& entry) {
  const auto find = [&](const std::optional<std::string>& who, std::string_view what) {
    if (who) audit.find(Severity::high, entry.path(), fmt::format("{} can {}.", *who, what));
  };

  if (S_ISLNK(entry.status().st_mode)) {
    if (!is_startup(entry.path())) return;
    find(who_may_steer(audit, entry.path()), "change what this link leads to, which root runs");
    return;
  }
  if (!(entry.is_file() || entry.is_directory())) return;
  if (!others_might(audit, Right::write, entry.status())) return;

  const bool is_one = is_startup(entry.path());
  if (!is_one && !(entry.is_directory() && holds_startup(audit, entry.path()))) return;
  const std::optional<Located> file = locate(audit, std::string(entry.path()), LastLink::kept);
  if (file && is_one) {
    find(who_else_may(audit, Right::write, *file, entry.path()),
         "change this, which root uses at start-up, at login or on a schedule");
  } else if (file) {
    find(who_may_replace_in(audit, *file, entry.path()),
         "replace the start-up files below this directory");
  }
}

}  // namespace bellhop::agent::scan
