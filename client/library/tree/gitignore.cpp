#include "library/tree/gitignore.hpp"

#include "support/words.hpp"

#include <optional>

namespace bellhop::tree {
namespace {

constexpr std::size_t none = std::string_view::npos;

std::string_view without_trailing_spaces(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool is_escaped = line[at] == '\\' && at + 1 < line.size();
    if (is_escaped) ++at;
    if (is_escaped || line[at] != ' ') end = at + 1;
  }
  return line.substr(0, end);
}

/// The length of the `[...]` with which `text` starts, or `none` if that is not closed.
std::size_t bracket_length(std::string_view text) {
  const std::size_t first = text.starts_with("[!") || text.starts_with("[^") ? 2 : 1;
  for (std::size_t at = first; at < text.size(); ++at) {
    if (text[at] == ']' && at > first) return at + 1;
    if (text[at] == '\\') {
      ++at;
    } else if (text.substr(at).starts_with("[:")) {
      const std::size_t close = text.find(']', at + 2);
      if (close != none && close > at + 2 && text[close - 1] == ':') at = close;
    }
  }
  return none;
}

/// Splits a pattern at its slashes, but for those in brackets. Gives nothing for a pattern that git
/// lets match no path, where `fnmatch` would take it literally.
std::optional<std::vector<std::string>> split_globs(std::string_view text) {
  std::vector<std::string> globs(1);
  while (!text.empty()) {
    std::size_t length = text.front() == '\\' ? 2 : 1;
    if (text.front() == '[') length = bracket_length(text);
    if (length > text.size()) return std::nullopt;
    const std::string_view token = text.substr(0, length);
    text.remove_prefix(length);
    if (token == "/" || token == "\\/") {
      globs.emplace_back();
    } else {
      globs.back() += token;
    }
  }
  return globs;
}

std::optional<PathPattern> parse_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  if (line.starts_with('#')) return std::nullopt;
  line = without_trailing_spaces(line);

  PathPattern pattern;
  pattern.globs.emplace_back("*");
  pattern.is_negated = line.starts_with('!');
  if (pattern.is_negated) line.remove_prefix(1);
  pattern.wants_directory = line.ends_with('/');
  if (pattern.wants_directory) line.remove_suffix(1);
  if (!contains(line, "/")) pattern.globs.emplace_back("**");
  if (line.starts_with('/')) line.remove_prefix(1);

  const auto globs = split_globs(line);
  if (line.empty() || !globs) return std::nullopt;
  for (const std::string& glob : *globs) {
    const bool spans_directories = glob.size() > 1 && glob.find_first_not_of('*') == none;
    pattern.globs.push_back(spans_directories ? "**" : glob);
  }
  // `a/**` is all that `a` holds, and not `a` itself.
  if (pattern.globs.back() == "**") pattern.globs.emplace_back("*");
  return pattern;
}

}  // namespace

void add_gitignore(PathPatterns& patterns, std::string_view text) {
  while (!text.empty()) {
    if (auto pattern = parse_line(cut(text, '\n'))) patterns.add(std::move(*pattern));
  }
}

}  // namespace bellhop::tree
