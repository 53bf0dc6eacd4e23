#pragma once

#include "harness/sandboxes.hpp"

#include <bellhop/sandbox.hpp>

/// Checks of sandboxes that run both under emulation and on Firecracker.
namespace bellhop::test {

/// A home of sandboxes, and a directory `root` of busybox to build templates from.
struct Launcher : SandboxShell {
  explicit Launcher(Vmm chosen);

  /// The command that builds a small template with the rig's kernel.
  Words build_command(const std::string& name, const Words& more) const;

  /// Builds the template `box` from `root`.
  void build(const Words& more = {}) const;

  /// Starts a sandbox with the command, and gives its id.
  std::string create(const Words& more = {}) const;

  /// The output of a script in a sandbox, which must succeed.
  std::string sh(const std::string& id, const std::string& script) const;
  std::string sh(const Sandbox& sandbox, const std::string& script);

  Vmm vmm;
  std::string kernel_folder;
  SandboxHome library{home};
  Loop loop;
};

/// The manual's first sample and its C++ one, on Debian. `build_flags` are added to the build.
void check_first_samples(const std::string& command_folder, const std::string& build_flags);

/// That ten sandboxes at once have their own files, keys, names, entropy and time.
void check_ten_are_apart(Launcher& launcher);

/// That rounds of create and delete leave nothing, wherever they are killed.
/// `BELLHOP_SANDBOX_ROUNDS` overrides `rounds`.
void check_rounds_leave_nothing(const Launcher& launcher, unsigned rounds);

/// That a panic of the guest reaches both a call and the command, with the console.
void check_panic_is_explained(Launcher& launcher, const Sandbox& sandbox);

}  // namespace bellhop::test
