#include "scan/formats/sudo_waivers.hpp"

#include "os/directory.hpp"
#include "scan/formats/sudoers.hpp"
#include "support/words.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>

namespace bellhop::agent::scan {
namespace {

/// Programs that run a command of their user's choice, or write any file, if the user chooses the
/// arguments. A version at the end of a name, as in python3.11, does not count.
constexpr auto programs_that_run_others = std::to_array<std::string_view>(
    {"apk",      "apt",       "apt-get",     "awk",     "chmod",   "chown",   "chroot", "cp",
     "dd",       "dnf",       "docker",      "dpkg",    "env",     "find",    "flock",  "gawk",
     "gdb",      "git",       "install",     "ionice",  "lua",     "make",    "mawk",   "mount",
     "mv",       "nice",      "node",        "nohup",   "npm",     "nsenter", "passwd", "perl",
     "php",      "pip",       "pkexec",      "podman",  "python",  "rpm",     "rsync",  "ruby",
     "runuser",  "script",    "sed",         "setpriv", "setsid",  "stdbuf",  "strace", "sudo",
     "sudoedit", "systemctl", "systemd-run", "tar",     "taskset", "tee",     "time",   "timeout",
     "unshare",  "useradd",   "usermod",     "xargs",   "yum"});

/// Of those, the ones that run the program which their arguments name.
constexpr auto sudo_wrappers = std::to_array<std::string_view>(
    {"busybox", "chroot",      "env",     "flock",   "ionice",  "nice",    "nohup",
     "nsenter", "pkexec",      "runuser", "setpriv", "setsid",  "stdbuf",  "strace",
     "sudo",    "systemd-run", "taskset", "time",    "timeout", "unshare", "xargs"});

/// These take commands from their user even with fixed arguments, unless those give a script.
constexpr auto sudo_shells = std::to_array<std::string_view>(
    {"ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "mksh", "sh", "tcsh", "zsh"});

/// These do so whatever their arguments are.
constexpr auto programs_with_a_shell_escape =
    std::to_array<std::string_view>({"ed", "emacs", "less", "man", "more", "nano", "nvim", "screen",
                                     "su", "tmux", "vi", "view", "vim", "visudo"});

bool is_pattern(std::string_view text) {
  return text.starts_with('^') || text.find_first_of("*?[") != std::string_view::npos;
}

bool is_among(std::span<const std::string_view> names, std::string_view path) {
  std::string name = split_path(std::string(path)).name;
  name.resize(name.find_last_not_of("0123456789.") + 1);
  return std::ranges::count(names, name) > 0;
}

/// `first_argument` is empty if the program gets none.
bool takes_commands_from_user(std::string_view program, std::string_view first_argument) {
  if (is_among(sudo_shells, program)) {
    return first_argument != "-c" && !first_argument.starts_with('/');
  }
  return is_among(programs_with_a_shell_escape, program) ||
         (first_argument.empty() && is_among(programs_that_run_others, program));
}

bool can_run_anything(const SudoMember& command) {
  if (command.name == "list") return false;
  // ALL, an alias that no file defines, a directory, or a pattern of paths.
  const bool is_one_program =
      command.name == "sudoedit" || (command.name.starts_with('/') && !command.name.ends_with('/'));
  if (!is_one_program || is_pattern(command.name)) return true;

  // With no arguments or a pattern the user chooses them, and `""` allows none.
  std::string_view rest = command.arguments;
  if (is_pattern(rest) || rest == R"("")") rest = {};
  const bool is_wrapper = is_among(sudo_wrappers, command.name);
  for (std::string_view program = command.name; !program.empty();) {
    const std::string_view next = cut_word(rest);
    if (takes_commands_from_user(program, next)) return true;
    program = is_wrapper ? next : "";
  }
  return false;
}

/// The members that `member` admits, with aliases replaced by theirs. Two negations cancel, also
/// across an alias. That a later member may take one back is not considered.
std::vector<const SudoMember*> admitted_by(Audit& audit, const SudoMember& member,
                                           const SudoAliases& aliases) {
  std::vector<const SudoMember*> admitted;
  std::set<std::pair<std::string_view, bool>> expanded;
  for (std::vector pending = {std::pair(&member, member.is_negated)}; !pending.empty();) {
    const auto [next, is_negated] = pending.back();
    pending.pop_back();
    audit.count_input(sizeof(void*));
    const auto alias = aliases.find(next->name);
    if (alias == aliases.end()) {
      if (!is_negated) admitted.push_back(next);
    } else if (expanded.emplace(alias->first, is_negated).second) {
      for (const SudoMember& each : alias->second)
        pending.emplace_back(&each, each.is_negated != is_negated);
    }
  }
  return admitted;
}

bool is_not_root(const SudoMember* user) { return user->name != "root" && user->name != "#0"; }

}  // namespace

void for_each_sudo_waiver(Audit& audit, const std::function<void(const SudoWaiver&)>& visit) {
  const Sudoers sudoers = read_sudoers(audit);
  for (const SudoGrant& grant : sudoers.grants) {
    bool covers_some = false;
    bool covers_any = false;
    for (const SudoMember& member : grant.commands) {
      for (const SudoMember* command : admitted_by(audit, member, sudoers.command_aliases)) {
        covers_some = true;
        covers_any = covers_any || member.lets_user_choose_code || can_run_anything(*command);
      }
    }
    if (!covers_some) continue;

    for (const SudoMember& user : grant.users) {
      if (std::ranges::any_of(admitted_by(audit, user, sudoers.user_aliases), is_not_root)) {
        visit({user.name, grant.path, covers_any});
      }
    }
  }
}

}  // namespace bellhop::agent::scan
