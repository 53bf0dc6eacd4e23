#pragma once

#include "library/sandbox/host/files.hpp"

#include <initializer_list>
#include <stop_token>

/// Finds and runs the programs that the launcher depends on.
namespace bellhop::sandbox {

/// Looks on PATH, and in the directories that only root has there. The result is absolute.
std::optional<Path> find_program(const std::string& name);

/// The same, or throws `not_found` with the name of the Debian package that has it.
Path require_program(const std::string& name);

/// For a program that is installed with Bellhop. It looks beside the running program first.
Path require_own_program(const std::string& name);

/// Starts a program in a session of its own, with no signal blocked or ignored. It gets
/// `descriptors` as its 0, 1, 2 and so on. `words` begin with its path.
pid_t start_program(const Words& words, const Path& directory,
                    std::initializer_list<int> descriptors);

/// Reaps a child, and gives its status as `waitpid` does.
int wait_for_exit(pid_t child);

/// Such as "exited with status 1".
std::string describe_exit(int status);

/// Runs the tools of one step of a build. Each call blocks.
struct ToolRunner {
  Path directory;  ///< Where they run.

  /// Their standard input. If this process is killed, they still hold the lock until they end.
  int lock = -1;

  /// Interrupts the tool that runs, which then throws `cancelled`.
  std::stop_token stop;

  /// Gives what the tool printed, up to 16 MiB. If it fails, the error has the end of its messages.
  std::string run(const Words& words) const;

  /// The same, with its output in a file.
  void run_into(const Words& words, const Fd& output) const;
};

}  // namespace bellhop::sandbox
