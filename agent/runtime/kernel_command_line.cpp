#include "runtime/kernel_command_line.hpp"

#include "runtime/procfs.hpp"
#include "support/words.hpp"

#include <utility>

namespace bellhop::agent {

KernelCommandLine::KernelCommandLine()
    : KernelCommandLine(read_proc_file(open_private_proc(), "cmdline")) {}

KernelCommandLine::KernelCommandLine(std::string_view text) {
  std::string word;
  bool is_quoted = false;
  for (const char character : std::string(text) + ' ') {
    if (character == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted || !trim({&character, 1}).empty()) {
      word += character;
    } else if (word == "--") {
      return;
    } else if (!word.empty()) {
      words_.push_back(std::exchange(word, {}));
    }
  }
}

std::optional<std::string> KernelCommandLine::value(std::string_view name) const {
  std::string_view last;
  for (std::string_view word : words_) {
    if (cut(word, '=') == name) last = word;
  }
  return last.empty() ? std::nullopt : std::optional(std::string(last));
}

bool KernelCommandLine::wants_writable_root() const {
  bool is_writable = false;
  for (const std::string& word : words_) {
    if (word == "ro" || word == "rw") is_writable = word == "rw";
  }
  return is_writable;
}

}  // namespace bellhop::agent
