#include "harness/sandboxes.hpp"

#include "library/sandbox/state/locked_directory.hpp"
#include "support/number.hpp"
#include "support/words.hpp"

#include <fmt/ranges.h>

#include <fstream>

namespace bellhop::test {

SandboxShell::~SandboxShell() {
  if (!sandbox::is_folder(home)) return;
  for (const std::string& id : sandbox::LockedDirectory::list(home + "/sandboxes")) {
    bellhop({"sandbox", "delete", id});
  }
}

Words SandboxShell::command(Words words) const {
  words.insert(words.begin(), {"env", "BELLHOP_HOME=" + home, BELLHOP_COMMAND});
  return words;
}

std::string SandboxShell::output(Words words) const {
  const Program::Result result = bellhop(std::move(words));
  REQUIRE_MESSAGE(result.status == 0, result.err);
  return result.out;
}

std::string SandboxShell::complaint(Words words) const {
  const Program::Result result = bellhop(std::move(words));
  return std::to_string(result.status) + " " + result.err;
}

std::vector<json::value> SandboxShell::list(const std::string& action) const {
  const std::string text = output({"sandbox", action, "--json"});
  std::vector<json::value> entries;
  for (const std::string_view line : lines_of(text)) entries.push_back(json::parse(line));
  return entries;
}

bool SandboxShell::is_running(const std::string& id) const {
  return std::ranges::any_of(list(), [&](const json::value& each) {
    return each.at("id").as_string() == id && each.at("running") == true;
  });
}

std::vector<pid_t> SandboxShell::processes(std::string_view name) const {
  std::vector<pid_t> found;
  for (const std::string& entry : sandbox::names_in("/proc")) {
    const auto pid = parse_number<unsigned>(entry);
    const auto holds_lock_as = [&](const char* descriptor) {
      std::error_code gone;
      const auto target =
          std::filesystem::read_symlink("/proc/" + entry + "/fd/" + descriptor, gone);
      return target.native().starts_with(home);
    };
    if (!pid || !(holds_lock_as("0") || holds_lock_as("3"))) continue;
    std::string program;
    std::getline(std::ifstream("/proc/" + entry + "/comm"), program);
    if (name.empty() || program == name) found.push_back(static_cast<pid_t>(*pid));
  }
  return found;
}

std::string SandboxShell::leftovers() const {
  return fmt::format("{}{}", fmt::join(sandbox::names_in(home + "/sandboxes"), " "),
                     fmt::join(processes(), " "));
}

}  // namespace bellhop::test
