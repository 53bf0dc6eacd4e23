#include "harness/scans.hpp"
#include "support/words.hpp"
#include "vm/guest.hpp"

#include <random>
#include <set>

namespace bellhop::test {
namespace {

constexpr auto included_files = std::to_array<std::pair<const char*, const char*>>({
    {"d/10-yes.conf", "PermitRootLogin yes\nPasswordAuthentication no\n"},
    {"d/9-no.conf", "PermitRootLogin no\nPasswordAuthentication yes\n"},
    {"d/.hidden.conf", "PermitEmptyPasswords yes\n"},
    {"d/off.conf.bak", "PermitEmptyPasswords yes\n"},
    {"with space", "Include /etc/ssh/d/1?-[x-z]es.conf\n"},
    {"ends-in-match", "Match User worker\nPermitEmptyPasswords yes\n"},
    {"for-root", "Match User root\nPermitRootLogin yes\n"},
    {"for-all", "Match all\nPermitRootLogin yes\n"},
});

// clang-format off
constexpr auto tricky_configs = std::to_array({
    "",
    "#PermitRootLogin yes\n  # PermitEmptyPasswords yes\nBanner \"PermitRootLogin yes\"\n",
    "PermitRootLogin no\nPermitRootLogin yes\nPasswordAuthentication no\nPasswordAuthentication yes",
    "\t pERMITrOOTlOGIN \t YeS # no\r\npermitemptypasswords=yes\r\nPasswordAuthentication = \"no\"\r\n",
    "\"PermitRootLogin\" 'y'es\nPermitEmptyPasswords= yes\nPasswordAuthentication =no\n",
    "PermitRootLogin without-password\nPermitRootLogin yes\nUsePAM yes\n",
    "UsePAM yes\nChallengeResponseAuthentication no\nKbdInteractiveAuthentication yes\n",
    "UsePAM yes\nMatch all\nUsePAM no\n",
    "UsePAM no\nMatch all\nUsePAM yes\n",
    "Include d/*.conf\nPermitRootLogin no\n",
    "PermitRootLogin no\nINCLUDE /etc/ssh/d/*.conf\n",
    "Include missing d/9* d/10*\n",
    "Include \"with space\"\n",
    "Include with\\ space */.hid*\n",
    "Include ends-in-match\nPermitRootLogin yes\n",
    "Match User worker\nInclude d/10-yes.conf for-root for-all\n",
    "Match Address 10.0.0.0/8\nInclude for-root\n",
    "PermitRootLogin no\nInclude for-all\n",
    "PermitRootLogin yes\nMatch all\nPermitRootLogin no\nPasswordAuthentication no\n",
    "PermitRootLogin no\nMatch User worker\nPermitRootLogin yes\nMatch All\nPasswordAuthentication no\n",
    "PermitRootLogin yes\nMatch User r??t,other\nPermitRootLogin no\n",
    "PermitRootLogin yes\nMatch User root Address 10.0.0.0/8\nPermitRootLogin no\n",
    "PermitRootLogin yes\nMatch User [r]oot\nPermitRootLogin no\n",
    "\"\" PermitRootLogin yes\n= PermitEmptyPasswords yes\nMatch RDomain *\nPermitRootLogin no\n",
    "Match User *,!root\nPermitRootLogin yes\nPermitEmptyPasswords yes\n",
    "Match User !worker\nPermitRootLogin yes\nPermitEmptyPasswords yes\n",
    "Match Group users\nPermitRootLogin yes\nPermitEmptyPasswords yes\n",
    "match group=root # all\nPermitRootLogin yes\n",
    "Match Address 10.*\nPermitRootLogin no\nMatch User root Address 10.*\nPermitRootLogin yes\n",
    "Match Address *\nPasswordAuthentication no\nMatch User worker\nPasswordAuthentication yes\n",
    "PasswordAuthentication no\nMatch LocalPort 22 Host h\nPasswordAuthentication yes\n",
});
// clang-format on

/// Its `Match` lines use only what the connections of `by_sshd` can tell apart.
std::string generate_config(std::minstd_rand& random) {
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::data(choices)[random() % choices.size()];
  };
  std::string config = pick({"", "UsePAM yes\n", "usepam=no\n"});
  for (auto lines = 2 + random() % 7; lines > 0; --lines) {
    config += pick({"", "", " ", "\t"});
    if (random() % 3 == 0) {
      config += pick({"Match all", "Match User root", "match user worker", "Match User r*",
                      "Match Address 10.0.0.0/8", "Match User root Address 10.0.0.0/8",
                      "Include for-root", "Include d/*.conf", "Include ends-in-match"});
    } else {
      config += pick({"PermitRootLogin", "permitemptypasswords", "PASSWORDAUTHENTICATION",
                      "KbdInteractiveAuthentication", "#PermitRootLogin"});
      config += pick({" ", "\t", "=", " = "});
      config += pick({"yes", "no", "Yes", "\"no\"", "'yes'"});
    }
    config += pick({"\n", "\n", "\r\n", " # no\n", " \n\n"});
  }
  return config;
}

/// The checks that should fire, by what sshd says it would do for two users from two addresses.
std::set<std::string> by_sshd(Guest& guest) {
  const std::string dumps = guest.sh(
      "for u in root worker; do for a in 10.0.0.1 192.0.2.1; do "
      "sshd -T -h /key -C user=$u,addr=$a,host=h,lport=22 >/dump || exit; "
      "sed -n \"s/^\\(.*\\) yes$/$u:\\1/p\" /dump; done; done");
  const auto says = [&](const std::string& line) { return contains(dumps, line + "\n"); };
  std::set<std::string> checks;
  if (says("root:permitrootlogin")) checks.insert("ssh.permit_root_login");
  if (says(":permitemptypasswords")) checks.insert("ssh.permit_empty_passwords");
  if (says(":passwordauthentication")) checks.insert("ssh.password_authentication");
  if (says(":usepam") && says(":kbdinteractiveauthentication"))
    checks.insert("ssh.keyboard_interactive");
  return checks;
}

TEST_CASE("the ssh stage agrees with sshd -T") {
  Guest guest({.with_sshd = true});
  const auto put = [&](const std::string& path, const std::string& text) {
    guest.loop.wait(guest.agent().write_file(path, text, WriteOptions().parents().mode(0600)));
  };
  put("/key", sample_key());
  for (const auto& [name, text] : included_files) put("/etc/ssh/"s + name, text);
  // sshd is started hundreds of times, which QEMU does twice as fast at fixed addresses.
  guest.sh("sysctl -w kernel.randomize_va_space=0");
  guest.sh("echo sshd:x:22:22::/run/sshd:/bin/false >>/etc/passwd; mkdir /run/sshd");

  Words configs(tricky_configs.begin(), tricky_configs.end());
  std::minstd_rand random(1);  // NOLINT(cert-msc*,*-seed)
  for (int count = 0; count < 40; ++count) configs.push_back(generate_config(random));

  for (const std::string& config : configs) {
    CAPTURE(config);
    put("/etc/ssh/sshd_config", config);
    const Scanned report(guest.loop, guest.agent(), ScanOptions().stage("ssh"));
    std::set<std::string> fired;
    for (const Finding& finding : report.findings) fired.insert(finding.check);
    CHECK(fired == by_sshd(guest));
    CHECK(report.state("ssh") == "complete");
  }
}

}  // namespace
}  // namespace bellhop::test
