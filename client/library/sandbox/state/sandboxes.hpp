#pragma once

#include "library/sandbox/state/locked_directory.hpp"

#include <bellhop/error.hpp>
#include <bellhop/sandbox_options.hpp>

/// The sandboxes in a home. One exists from when its record is written until that is removed, and
/// runs while its directory is in use and has no stop reason. Each of these can block.
namespace bellhop::sandbox {

/// Throws `not_found` if `id` is not of the form that ids have.
Path sandbox_directory(const Path& home, const std::string& id);

Error no_such_sandbox(const std::string& id);

std::string agent_address(const Path& directory);

/// Gives nothing if it does not exist.
std::optional<SandboxInfo> describe_sandbox(const Path& directory);

/// The same for one that must be running. Otherwise it throws `not_found` or `stopped`.
SandboxInfo find_running_sandbox(const Path& home, const std::string& id);

std::vector<SandboxInfo> list_sandboxes(const Path& home);

/// Gives nothing while its VM runs.
std::optional<std::string> why_stopped(const Path& directory);

/// Text to add to an error's message: the last lines of the console, or nothing if it is empty.
std::string console_excerpt(const Path& directory);

/// Removes the sandbox, record first, so that none is ever listed with a part of its files.
void remove_sandbox_files(const LockedDirectory& directory);

/// Removes the directories that have no process, but for stopped sandboxes that a user is to see.
void remove_abandoned_sandboxes(const Path& home);

}  // namespace bellhop::sandbox
