#pragma once

#include "harness/program.hpp"

namespace bellhop::test {

/// The built command, with a home of sandboxes of its own. At the end of the test, it deletes the
/// sandboxes that are left.
///
/// A build without `--vmm emulated` looks for KVM, and so belongs in a guest or in the vmm suite.
struct SandboxShell {
  SandboxShell() = default;
  SandboxShell(const SandboxShell&) = delete;
  SandboxShell& operator=(const SandboxShell&) = delete;
  ~SandboxShell();

  Words command(Words words) const;
  Program::Result bellhop(Words words) const {
    return Program(command(std::move(words))).wait(10min);
  }

  /// The output of a command that must succeed.
  std::string output(Words words) const;

  /// The exit status, and what was said on standard error.
  std::string complaint(Words words) const;

  /// What `sandbox list` or `sandbox templates` prints with `--json`.
  std::vector<json::value> list(const std::string& action = "list") const;
  bool is_running(const std::string& id) const;

  /// The processes that hold a lock in this home, or those of them that have this name.
  std::vector<pid_t> processes(std::string_view name = {}) const;

  /// The files and processes of its sandboxes, or nothing if there are none.
  std::string leftovers() const;

  Folder files;
  std::string home = files / "home";
};

}  // namespace bellhop::test
