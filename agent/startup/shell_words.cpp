#include "startup/shell_words.hpp"

namespace bellhop::agent {
namespace {

bool is_one_of(std::string_view characters, char character) {
  return characters.find(character) != std::string_view::npos;
}

/// Takes one word off the front of `line`.
std::optional<std::string> take_word(std::string_view& line) {
  std::string word;
  char quote = 0;
  for (; !line.empty() && (quote != 0 || !is_one_of(" \t\n", line[0])); line.remove_prefix(1)) {
    const bool escapes = line[0] == '\\' && line.size() > 1 &&
                         (quote == 0 || (quote == '"' && is_one_of("$`\"\\\n", line[1])));
    if (escapes) {
      line.remove_prefix(1);
      if (line[0] != '\n') word += line[0];
    } else if (quote == 0 && is_one_of("'\"", line[0])) {
      quote = line[0];
    } else if (line[0] == quote) {
      quote = 0;
    } else {
      word += line[0];
    }
  }
  return quote == 0 ? std::optional(word) : std::nullopt;
}

}  // namespace

std::optional<std::vector<std::string>> split_shell_words(std::string_view line) {
  std::vector<std::string> words;
  while (!line.empty()) {
    if (line.starts_with("\\\n")) {
      line.remove_prefix(2);
    } else if (is_one_of(" \t\n", line[0])) {
      line.remove_prefix(1);
    } else if (auto word = take_word(line)) {
      words.push_back(std::move(*word));
    } else {
      return std::nullopt;
    }
  }
  return words;
}

}  // namespace bellhop::agent
