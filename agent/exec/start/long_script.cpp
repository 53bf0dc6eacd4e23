#include "exec/start/long_script.hpp"

#include "os/directory.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace bellhop::agent::exec {
namespace {

/// MAX_ARG_STRLEN with pages of 4 KiB, less the NUL.
constexpr std::size_t max_argument_bytes = (128 << 10) - 1;
constexpr std::size_t script_piece_bytes = 120 << 10;

constexpr auto posix_shells =
    std::to_array<std::string_view>({"ash", "bash", "dash", "ksh", "mksh", "sh", "zsh"});

/// The first operand of a shell, if an option such as `-c` or `-ec` makes that its script.
std::string* find_script(std::vector<std::string>& words) {
  bool has_script = false;
  auto word = words.begin() + 1;
  while (word < words.end() && (word->starts_with('-') || word->starts_with('+'))) {
    const std::string& option = *word++;
    if (option == "--") break;
    if (option.starts_with("--")) continue;
    has_script = has_script || contains(option, "c");
    if (word < words.end() && option.find_first_of("oO") != std::string::npos)
      ++word;  // As in `-o pipefail`.
  }
  return has_script && word < words.end() ? &*word : nullptr;
}

}  // namespace

void move_long_script_to_environment(SpawnSpec& spec) {
  if (std::ranges::count(posix_shells, split_path(spec.arguments.front()).name) == 0) return;
  std::string* found = find_script(spec.arguments);
  if (found == nullptr || found->size() <= max_argument_bytes) return;

  std::string& script = *found;
  std::string names;
  std::string values;
  for (std::size_t offset = 0; offset < script.size(); offset += script_piece_bytes) {
    const std::string name = fmt::format("BELLHOP_SCRIPT_{}", offset / script_piece_bytes);
    spec.environment.push_back(name + "=" + script.substr(offset, script_piece_bytes));
    names += " " + name;
    values += "$" + name;
  }
  script = fmt::format(R"(eval "unset{}; {}")", names, values);
}

}  // namespace bellhop::agent::exec
