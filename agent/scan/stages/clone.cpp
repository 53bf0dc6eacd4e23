#include "scan/check.hpp"
#include "scan/formats/sshd_config.hpp"
#include "scan/image/image.hpp"
#include "support/words.hpp"

#include <array>

namespace bellhop::agent::scan {
namespace {

void machine_id(Audit& audit) {
  constexpr std::size_t digits = 32;
  for (const auto& [path, file] :
       distinct_files(audit, {"/etc/machine-id", "/var/lib/dbus/machine-id"})) {
    // Empty, all zeros or "uninitialized", it is made at the next boot.
    const std::string text = read_lines(audit, path).value_or("");
    const std::string_view id = trim(text);
    if (id.size() < digits || id.find_first_not_of('0') == std::string_view::npos) continue;
    audit.add_finding(Severity::medium, path,
                      "Every clone would have this machine id, and what is derived from it.");
  }
}

void find_filled(Audit& audit, const std::vector<std::string>& patterns, Severity severity,
                 const char* message) {
  for (const auto& [path, file] : distinct_files(audit, patterns)) {
    if (S_ISREG(file.st_mode) && file.st_size > 0) audit.add_finding(severity, path, message);
  }
}

void host_key(Audit& audit) {
  std::vector<std::string> patterns = {"/etc/ssh/ssh_host_*key", "/etc/dropbear/*host_key"};
  SshdConfig config = read_sshd_config(audit, "hostkey").value_or(SshdConfig());
  for (SshdLine& line : config.lines) {
    // A public one stands for a key that an agent holds.
    if (!line.value.ends_with(".pub")) patterns.push_back(std::move(line.value));
  }
  find_filled(audit, patterns, Severity::high,
              "Every clone would have this SSH host key, so one could pose as any other.");
}

void random_seed(Audit& audit) {
  find_filled(
      audit,
      {"/var/lib/systemd/random-seed", "/var/lib/urandom/random-seed", "/var/lib/random-seed",
       "/var/lib/misc/random-seed", "/var/lib/seedrng/seed.*", "/etc/random-seed",
       "/boot/loader/random-seed", "/boot/efi/loader/random-seed", "/efi/loader/random-seed"},
      Severity::medium, "Every clone would seed its random numbers from this file.");
}

constexpr auto clone_table = std::to_array<Check>({
    {"clone.machine_id", machine_id,
     "Empty the file in the image, and give each clone a new id after its restore."},
    {"clone.host_key", host_key, "Remove it from the image, and run ssh-keygen -A in each clone."},
    {"clone.random_seed", random_seed,
     "Remove it from the image, and call machine.restored in each clone."},
});

}  // namespace

std::span<const Check> clone_checks() { return clone_table; }

}  // namespace bellhop::agent::scan
