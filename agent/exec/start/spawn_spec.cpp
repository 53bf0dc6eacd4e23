#include "exec/start/spawn_spec.hpp"

#include "exec/start/long_script.hpp"
#include "os/directory.hpp"
#include "runtime/params.hpp"
#include "support/words.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <utility>

namespace bellhop::agent::exec {
namespace {

constexpr const char* default_path = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Each costs a string, and a system call in the child.
constexpr std::size_t max_path_entries = 1024;

Environment make_environment(const methods::ExecStreamParams& command, const Account& account,
                             Environment environment) {
  // `emplace` leaves alone what is already there.
  environment.emplace("HOME", account.home);
  environment.emplace("USER", account.name);
  environment.emplace("LOGNAME", account.name);
  environment.emplace("PATH", default_path);
  if (command.pty) environment.emplace("TERM", "xterm-256color");
  if (!command.env) return environment;

  for (const auto& [name, value] : *command.env) {
    if (without_nul(name, "env").empty() || name.find('=') != std::string::npos) {
      reject_param("env", fmt::format("has the name \"{}\", which is empty or holds =", name));
    }
    if (value) {
      environment[name] = without_nul(value->str(), "env");
    } else {
      environment.erase(name);
    }
  }
  return environment;
}

std::vector<std::string> search(const std::string& program, std::string_view path) {
  if (program.find('/') != std::string::npos) return {program};
  if (program.size() > NAME_MAX) reject_param("cmd", "is longer than a file's name can be");
  std::vector<std::string> candidates;
  for (std::size_t start = 0; start <= path.size();) {
    if (candidates.size() == max_path_entries) reject_param("env", "has too long a PATH");
    const std::size_t end = std::min(path.find(':', start), path.size());
    const std::string_view folder = path.substr(start, end - start);
    candidates.push_back(fmt::format("{}/{}", folder.empty() ? "." : folder, program));
    start = end + 1;
  }
  return candidates;
}

/// As the kernel would, but before they are copied: the budget pays for them only once.
void check_size(const methods::ExecStreamParams& command) {
  std::size_t bytes = command.cmd.size();
  if (command.args) {
    for (const Bytes& word : *command.args) bytes += word.size();
  }
  if (command.env) {
    for (const auto& [name, value] : *command.env) bytes += value ? name.size() + value->size() : 0;
  }
  if (std::cmp_less_equal(bytes, ::sysconf(_SC_ARG_MAX))) return;
  throw Error::from_errno(E2BIG, "run " + command.cmd.str().substr(0, PATH_MAX)).with_field("cmd");
}

}  // namespace

SpawnSpec make_spawn_spec(const methods::ExecStreamParams& command,
                          const CommandDefaults& defaults) {
  const std::string& program = without_nul(command.cmd.str(), "cmd");
  if (program.empty()) reject_param("cmd", "is empty");
  check_size(command);

  SpawnSpec spec;
  spec.arguments.push_back(program);
  if (command.args) {
    for (const Bytes& word : *command.args) {
      spec.arguments.push_back(without_nul(word.str(), "args"));
    }
  }

  const std::optional<std::string>& user = command.user ? command.user : defaults.user;
  const Account account = find_account(user);
  spec.user = user.value_or(account.name);
  spec.credentials = account.credentials;

  const Environment environment = make_environment(command, account, defaults.env);
  for (const auto& [name, value] : environment) {
    spec.environment.push_back(fmt::format("{}={}", name, value));
  }
  const auto path = environment.find("PATH");
  spec.programs = search(program, path == environment.end() ? default_path : path->second.c_str());

  if (command.cwd) {
    spec.directories = {path_from_home(*command.cwd, "cwd", [&] { return account.home; })};
  } else if (defaults.workdir) {
    spec.directories = {*defaults.workdir};
  } else {
    spec.directories = {account.home, "/"};
  }
  move_long_script_to_environment(spec);
  spec.terminal = command.pty;
  spec.merge_stderr = command.merge_stderr.value_or(false);
  return spec;
}

bool program_exists(const std::string& program, const Environment& additions) {
  if (!contains(program, "/") && program.size() > NAME_MAX) return false;
  methods::ExecStreamParams command;
  command.cmd = program;
  const SpawnSpec spec = make_spawn_spec(command, {additions});
  return std::ranges::any_of(spec.programs, [&](const std::string& each) {
    const std::string path =
        each.starts_with('/') ? each : join_path(spec.directories.front(), each);
    return ::access(path.c_str(), F_OK) == 0;
  });
}

}  // namespace bellhop::agent::exec
