#include "library/sandbox/vmm/firecracker.hpp"

#include "library/sandbox/host/programs.hpp"
#include "library/sandbox/state/layout.hpp"
#include "os/posix.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>

namespace bellhop::sandbox {
namespace {

/// The start of a range that neither login.defs nor systemd hands out.
constexpr uid_t first_jail_user = 0x7000'0000;
constexpr const char* jail_base = "jail";

[[noreturn]] void refuse_without_firecracker(Errc code, std::string_view cause) {
  throw Error(code, fmt::format("{}. Where no security boundary is needed, build the template with "
                                "--vmm emulated",
                                cause))
      .with_field("vmm");
}

void require_kvm() {
  if (::faccessat(AT_FDCWD, "/dev/kvm", R_OK | W_OK, AT_EACCESS) == 0) return;
  if (errno == ENOENT) {
    refuse_without_firecracker(Errc::unsupported,
                               "Firecracker needs KVM, and this machine has no /dev/kvm");
  }
  refuse_without_firecracker(
      Errc::permission_denied,
      "Firecracker needs KVM, and this user may not open /dev/kvm; join the group that owns it");
}

/// The jailer makes namespaces and devices, which root in most containers may not.
bool may_use_jailer() {
  if (::geteuid() != 0 || ::prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN, 0, 0, 0) != 1) return false;
  // Only outside all user namespaces is every id mapped.
  return contains(read_if_there("/proc/self/uid_map").value_or("4294967295"), "4294967295");
}

}  // namespace

Firecracker::Firecracker() {
  require_kvm();
  const std::string named(environment_variable("BELLHOP_FIRECRACKER"));
  const std::optional<Path> found = find_program(named.empty() ? "firecracker" : named);
  if (!found) {
    refuse_without_firecracker(
        Errc::not_found,
        named.empty()
            ? "there is no firecracker on PATH; install it, or name it in BELLHOP_FIRECRACKER"
            : fmt::format("BELLHOP_FIRECRACKER is {}, which is not a program", named));
  }
  program_ = canonical(*found);  // The jailer names a directory after the real file.
  if (!may_use_jailer()) return;

  // A release has such names as firecracker-v1.15.1-x86_64 and jailer-v1.15.1-x86_64.
  const std::string name = program_.filename();
  if (contains(name, "firecracker")) {
    const std::string jailer = boost::replace_first_copy(name, "firecracker", "jailer");
    jailer_ = find_program(program_.parent_path() / jailer);
  }
  if (!jailer_) jailer_ = find_program("jailer");
}

std::optional<uid_t> Firecracker::jail_user(const Path& directory) const {
  if (!jailer_) return std::nullopt;
  const std::string digits = directory.filename().native().substr(0, 6);
  return first_jail_user + parse_number<uid_t>(digits, 0xFF'FFFF, 16).value();
}

void Firecracker::make_vm_directory(const Path& directory) const {
  if (!jailer_) {
    make_private_directory(directory / layout::vm);
    return;
  }
  const Path root = jail_base / program_.filename() / directory.filename() / "root";
  create_directories(directory / root);
  create_directory_symlink(root, directory / layout::vm);
}

MonitorSpec Firecracker::command(const Path& directory) const {
  MonitorSpec spec{.vmm = {program_.native()}, .is_firecracker = true};
  if (const auto user = jail_user(directory)) {
    const std::string id = std::to_string(*user);
    spec.is_jailed = true;
    spec.vmm = {jailer_->native(), "--id", directory.filename().native(), "--uid", id, "--gid", id};
    spec.vmm.insert(spec.vmm.end(), {"--exec-file", program_.native(), "--chroot-base-dir",
                                     (directory / jail_base).native(), "--"});
  }
  // Its log shares the console, and by default has lines for each request.
  spec.vmm.insert(spec.vmm.end(), {"--api-sock", layout::api_socket, "--level", "Error"});
  return spec;
}

}  // namespace bellhop::sandbox
