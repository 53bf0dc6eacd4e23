#include "harness/descriptors.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <vector>

namespace bellhop::test {
namespace {

/// Empty if it is gone.
std::string link_text(const std::filesystem::path& link) {
  std::error_code is_gone;
  return read_symlink(link, is_gone);
}

std::set<std::string> pipes_of_symbolizers() {
  std::set<std::string> pipes;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::string name;
    std::ifstream(process.path() / "comm") >> name;
    if (name != "llvm-symbolizer") continue;
    for (const char* stream : {"fd/0", "fd/1"}) pipes.insert(link_text(process.path() / stream));
  }
  return pipes;
}

}  // namespace

std::size_t descriptors_of(pid_t pid, std::string_view kind) {
  std::vector<std::string> targets;
  for (const auto& fd : std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", pid))) {
    targets.push_back(link_text(fd));
  }
  const std::set<std::string> foreign = pipes_of_symbolizers();
  std::erase_if(targets, [&](const std::string& target) {
    return target.empty() || !target.starts_with(kind) || foreign.contains(target);
  });
  return targets.size();
}

}  // namespace bellhop::test
