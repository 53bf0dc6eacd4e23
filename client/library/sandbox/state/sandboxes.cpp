#include "library/sandbox/state/sandboxes.hpp"

#include "library/sandbox/state/home.hpp"
#include "library/sandbox/state/record.hpp"
#include "support/encoding.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

namespace bellhop::sandbox {
namespace {

constexpr std::size_t console_lines_shown = 20;
constexpr std::size_t console_line_bytes_shown = 300;

/// A sandbox that was detached stays listed after it stops, until it is deleted or its ttl ends.
bool is_to_be_kept(const Path& directory) {
  if (!is_there(directory / layout::detached)) return false;
  const auto info = read_record<SandboxInfo>(directory);
  return info && (!info->expires || now_in_seconds() < *info->expires);
}

}  // namespace

Path sandbox_directory(const Path& home, const std::string& id) {
  if (!LockedDirectory::is_name(id)) throw no_such_sandbox(id);
  return home / layout::sandboxes / id;
}

Error no_such_sandbox(const std::string& id) {
  return Error(Errc::not_found, fmt::format("there is no sandbox \"{}\"", excerpt(id)))
      .with_field("sandbox");
}

std::string agent_address(const Path& directory) {
  return fmt::format("firecracker:{}:{}", (directory / layout::vsock_socket).native(),
                     layout::agent_port);
}

std::optional<SandboxInfo> describe_sandbox(const Path& directory) {
  // The record is read last, so that a sandbox which is being removed is not taken for stopped.
  std::optional<std::string> stop_reason = why_stopped(directory);
  std::optional<SandboxInfo> info = read_record<SandboxInfo>(directory);
  if (!info) return std::nullopt;
  info->address = agent_address(directory);
  info->key = (directory / layout::key).native();
  info->running = !stop_reason;
  info->stop_reason = std::move(stop_reason);
  return info;
}

SandboxInfo find_running_sandbox(const Path& home, const std::string& id) {
  check_home(home);
  const Path directory = sandbox_directory(home, id);
  std::optional<SandboxInfo> info = describe_sandbox(directory);
  if (!info) throw no_such_sandbox(id);
  if (info->running) return std::move(*info);
  throw Error(Errc::stopped, fmt::format("the sandbox {} has stopped: {}{}", id,
                                         info->stop_reason.value(), console_excerpt(directory)))
      .with_field("sandbox");
}

std::vector<SandboxInfo> list_sandboxes(const Path& home) {
  std::vector<SandboxInfo> found;
  for (const std::string& id : LockedDirectory::list(home / layout::sandboxes)) {
    if (auto info = describe_sandbox(sandbox_directory(home, id)))
      found.push_back(std::move(*info));
  }
  std::ranges::sort(found, {},
                    [](const SandboxInfo& each) { return std::tie(each.created, each.id); });
  return found;
}

std::optional<std::string> why_stopped(const Path& directory) {
  const auto lock = LockedDirectory::open(directory);
  const bool is_in_use = lock && lock->is_in_use();
  if (const auto reason = read_if_there(directory / layout::stop_reason)) {
    return reason->empty() ? "the host's disk had no room for the reason" : excerpt(*reason, 500);
  }
  if (is_in_use) return std::nullopt;
  return lock ? "its monitor was killed, or the host was restarted" : "it was deleted";
}

std::string console_excerpt(const Path& directory) {
  const std::string console = read_if_there(directory / layout::console).value_or("");
  std::vector<std::string_view> lines = lines_of(console);
  std::erase(lines, "");
  if (lines.empty()) return "";
  std::string text = "\nThe end of its console:";
  for (const auto line : std::span(lines).last(std::min(lines.size(), console_lines_shown))) {
    text += "\n  " + printable(line.substr(0, console_line_bytes_shown));
  }
  return text;
}

void remove_sandbox_files(const LockedDirectory& directory) {
  remove_tree(directory.path() / layout::record);
  directory.remove();
}

void remove_abandoned_sandboxes(const Path& home) {
  for (const std::string& id : LockedDirectory::list(home / layout::sandboxes)) {
    try {
      auto directory = LockedDirectory::open(sandbox_directory(home, id));
      if (!directory || directory->is_in_use() || is_to_be_kept(directory->path())) continue;
      if (directory->try_lock_exclusive()) remove_sandbox_files(*directory);
    } catch (const Error&) {  // NOLINT(*-empty-catch): the caller came for something else.
    }
  }
}

}  // namespace bellhop::sandbox
