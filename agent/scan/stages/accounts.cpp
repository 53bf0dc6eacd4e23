#include "scan/check.hpp"
#include "scan/formats/sudo_waivers.hpp"
#include "scan/formats/tables.hpp"
#include "scan/rights/access.hpp"
#include "scan/rights/changeable.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace bellhop::agent::scan {
namespace {

/// Gives `check` each password field, and reports what it says, once for an account.
template <class Judge>
void check_passwords(Audit& audit, Severity severity, Judge check) {
  std::set<std::string, std::less<>> reported;
  for (const char* table : {"/etc/passwd", "/etc/shadow"}) {
    for_each_row(audit, table, [&](const Row& row) {
      std::optional<std::string> message = check(row.password);
      if (message && reported.emplace(row.name).second)
        audit.add_finding(severity, row.name, std::move(*message));
    });
  }
}

void empty_password(Audit& audit) {
  check_passwords(audit, Severity::high, [](std::string_view field) -> std::optional<std::string> {
    if (!field.empty()) return std::nullopt;
    return "Anybody can become this user, since it has an empty password.";
  });
}

bool is_des(std::string_view hash) {
  const auto is_digit = [](char each) {
    return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '.' || each == '/';
  };
  if (hash.size() == 20 && hash.starts_with('_'))
    return std::ranges::all_of(hash.substr(1), is_digit);
  return hash.size() >= 13 && (hash.size() - 2) % 11 == 0 && std::ranges::all_of(hash, is_digit);
}

std::optional<std::string_view> weak_method(std::string_view hash) {
  constexpr auto methods =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"$1$", "MD5"},
                                                                    {"$md5", "MD5"},
                                                                    {"$3$", "MD4"},
                                                                    {"$sha1$", "SHA-1"},
                                                                    {"$2$", "a faulty bcrypt"},
                                                                    {"$2x$", "a faulty bcrypt"}});
  for (const auto& [prefix, name] : methods) {
    if (hash.starts_with(prefix)) return name;
  }
  if (is_des(hash)) return "DES";
  return std::nullopt;
}

void weak_hash(Audit& audit) {
  check_passwords(
      audit, Severity::medium, [](std::string_view field) -> std::optional<std::string> {
        const auto method = weak_method(field);
        if (!method) return std::nullopt;
        return fmt::format("Its password is hashed with {}, which is quick to crack.", *method);
      });
}

void unshadowed_hash(Audit& audit) {
  for_each_row(audit, "/etc/passwd", [&](const Row& user) {
    if (!contains(user.password, "$") && !is_des(user.password)) return;
    audit.add_finding(Severity::high, user.name,
                      "Its password's hash stands where every user can read it.");
  });
}

void extra_root(Audit& audit) {
  for_each_row(audit, "/etc/passwd", [&](const Row& user) {
    if (user.id != 0U || user.name == "root") return;
    audit.add_finding(Severity::high, user.name,
                      "This account has uid 0, and so is root by another name.");
  });
}

void readable_shadow(Audit& audit) {
  for (const char* path : {"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-"}) {
    const std::optional<Located> file = locate(audit, path);
    if (const auto who = file ? who_else_may(audit, Right::read, *file, path) : std::nullopt) {
      audit.add_finding(Severity::high, path, *who + " can read this file of password hashes.");
    }
  }
}

void writable_file(Audit& audit) {
  constexpr auto places = std::to_array<std::string_view>(
      {"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/pam.d", "/etc/sudoers", "/etc/sudoers.d",
       "/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d", "/root/.ssh/authorized_keys"});
  find_changeable(audit, places, "which decides who can become root");
}

void sudo_without_password(Audit& audit) {
  for_each_sudo_waiver(audit, [&](const SudoWaiver& waiver) {
    audit.add_finding(
        waiver.covers_any_command ? Severity::high : Severity::medium, waiver.user,
        fmt::format("By {}, sudo asks it for no password{}.", audit.mention(waiver.path),
                    waiver.covers_any_command ? "" : " to run certain programs"));
  });
}

constexpr auto accounts_table = std::to_array<Check>({
    {"accounts.empty_password", empty_password, "Lock the account with passwd -l."},
    {"accounts.extra_root", extra_root, "Remove the account, or give it another uid."},
    {"accounts.weak_hash", weak_hash,
     "Lock the account, or set a new password with yescrypt or SHA-512."},
    {"accounts.unshadowed_hash", unshadowed_hash, "Run pwconv, and set a new password."},
    {"accounts.readable_shadow", readable_shadow, "Give it to root, with mode 0600."},
    {"accounts.writable_file", writable_file, "Give it to root, and let nobody else write to it."},
    {"accounts.sudo_nopasswd", sudo_without_password, "Remove the rule, or its NOPASSWD."},
});

}  // namespace

std::span<const Check> accounts_checks() { return accounts_table; }

}  // namespace bellhop::agent::scan
