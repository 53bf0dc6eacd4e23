#include "scan/check.hpp"
#include "scan/formats/sshd_settings.hpp"

#include <fmt/format.h>

#include <array>

namespace bellhop::agent::scan {
namespace {

/// Reports each line by which `setting` is yes for some connection.
void find_yes(Audit& audit, const SshdSetting& setting, Severity severity, std::string_view what) {
  const auto lines = lines_saying_yes(audit, setting);
  if (!lines) {
    audit.does_not_apply("sshd has no config here");
    return;
  }
  for (const SshdLine& line : *lines) {
    const bool is_for_some = line.match && !line.match->empty();
    const std::string source =
        line.number == 0 ? "By default" : fmt::format("By line {}", line.number);
    audit.add_finding(
        severity, line.path,
        fmt::format("{}, sshd {}{}.", source, what, is_for_some ? " where a Match applies" : ""));
  }
}

void permit_root_login(Audit& audit) {
  find_yes(audit, {.keyword = "permitrootlogin", .is_about_root = true}, Severity::high,
           "lets root log in by any method");
}

void permit_empty_passwords(Audit& audit) {
  find_yes(audit, {.keyword = "permitemptypasswords"}, Severity::high,
           "lets in accounts that have an empty password");
}

void password_authentication(Audit& audit) {
  find_yes(audit, {.keyword = "passwordauthentication", .is_yes_by_default = true},
           Severity::medium, "takes passwords");
}

void keyboard_interactive(Audit& audit) {
  // Without PAM, this method has nothing to ask.
  const auto pam = lines_saying_yes(audit, {.keyword = "usepam", .is_global = true});
  if (!pam || pam->empty()) return;
  find_yes(audit, {.keyword = "kbdinteractiveauthentication", .is_yes_by_default = true},
           Severity::medium, "lets PAM ask for passwords");
}

constexpr auto ssh_table = std::to_array<Check>({
    {"ssh.permit_root_login", permit_root_login,
     "Set PermitRootLogin to no, or to prohibit-password."},
    {"ssh.permit_empty_passwords", permit_empty_passwords, "Set PermitEmptyPasswords to no."},
    {"ssh.password_authentication", password_authentication,
     "Set PasswordAuthentication to no, and use keys."},
    {"ssh.keyboard_interactive", keyboard_interactive,
     "Set KbdInteractiveAuthentication (before OpenSSH 8.7, ChallengeResponseAuthentication too) "
     "to no, and use keys."},
});

}  // namespace

std::span<const Check> ssh_checks() { return ssh_table; }

}  // namespace bellhop::agent::scan
