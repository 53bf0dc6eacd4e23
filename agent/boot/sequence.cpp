#include "boot/sequence.hpp"

#include "boot/modules.hpp"
#include "boot/mount.hpp"
#include "boot/root.hpp"
#include "machine/etc_files.hpp"
#include "machine/network.hpp"
#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "support/words.hpp"

#include <algorithm>

namespace bellhop::agent::boot {
namespace {

/// The first word of /etc/hostname that is not in a comment.
std::optional<std::string> hostname_of_image() {
  constexpr const char* path = "/etc/hostname";
  if (::access(path, F_OK) < 0) return std::nullopt;
  const std::string text = read_regular_text_file(path);
  for (std::string_view line : lines_of(text)) {
    if (!line.empty() && !line.starts_with('#')) return std::string(cut_word(line));
  }
  return std::nullopt;
}

/// `hostname=` is given for this one machine, and so wins over an image that many may share.
void set_first_hostname(const KernelCommandLine& command_line) {
  std::optional<std::string> name = command_line.value("hostname");
  if (!name) name = hostname_of_image();
  if (const std::string old = machine::hostname(); !name && (old.empty() || old == "(none)"))
    name = "localhost";
  if (name) checked(::sethostname(name->data(), name->size()), "set the hostname to", *name);
}

/// Gives the value of `--overlay` that it has acted on.
std::optional<std::string> set_up_root(Invocation& invocation,
                                       const KernelCommandLine& command_line, Warnings& warnings) {
  std::optional<std::string> overlay = peek_at_overlay(invocation);
  if (must_leave_initramfs(command_line)) {
    const std::string step = "root=" + command_line.value("root").value();
    naming_step(step, [&] { leave_initramfs(command_line, warnings); });
    // The root may have modules that the initramfs lacks, and the config file.
    for (const std::string& failure : load_drivers()) warnings.add(failure);
    overlay = peek_at_overlay(invocation);
    if (!overlay && command_line.wants_writable_root()) {
      naming_step(step, [&] { make_root_writable(command_line); });
    }
  }
  if (overlay) naming_step("--overlay " + *overlay, [&] { overlay_root(*overlay, warnings); });
  return overlay;
}

/// The agent's own mounts come before fstab's, or they would cover what that mounts below them.
void mount_file_systems(const KernelCommandLine& command_line, Warnings& warnings) {
  // As in systemd.
  const bool skips_fstab =
      contains(" no 0 off false ", " " + command_line.value("fstab").value_or("yes") + " ");
  const std::vector<MountRequest> lines = skips_fstab ? std::vector<MountRequest>() : read_fstab();
  const auto is_listed = [&](std::string_view path) {
    return std::ranges::count(lines, path, &MountRequest::target) > 0;
  };
  if (!is_listed("/etc")) {
    warnings.attempt(
        [] { naming_step("files cannot be added to the read-only /etc", overlay_read_only_etc); });
  }
  if (!is_listed("/tmp")) warnings.attempt(make_tmp_writable);
  mount_fstab(lines, warnings);
  if (is_listed("/tmp")) warnings.attempt(make_tmp_writable);  // Its line may have failed.
}

}  // namespace

std::optional<Options> boot_machine(Invocation& invocation, Warnings& warnings) {
  const KernelCommandLine command_line;
  const std::optional<std::string> overlay = set_up_root(invocation, command_line, warnings);
  mount_file_systems(command_line, warnings);

  std::optional<Options> options = parse_options(invocation);
  if (!options) return options;
  if (options->overlay != overlay) {
    throw Error(Errc::io,
                "`overlay` comes too late from a config file that fstab mounts; pass --overlay");
  }
  warnings.attempt([&] { set_first_hostname(command_line); });
  warnings.attempt(machine::make_hostname_resolve);
  machine::configure_card(options->network);
  machine::set_name_servers(options->network.name_servers);
  warnings.attempt(load_vsock_driver);
  return options;
}

}  // namespace bellhop::agent::boot
