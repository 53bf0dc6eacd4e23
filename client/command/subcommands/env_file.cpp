#include "command/subcommands/env_file.hpp"

#include "command/context.hpp"
#include "os/text_file.hpp"
#include "support/words.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace bellhop::command {
namespace {

/// Takes a value in quotes off `text`. It may span lines.
std::string take_quoted(std::string_view& text) {
  constexpr std::string_view escapes = "nrt\\\"$";
  constexpr std::string_view meanings = "\n\r\t\\\"$";
  const char quote = text.front();
  std::string value;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == quote) {
      text.remove_prefix(at + 1);
      return value;
    }
    const bool may_escape = quote == '"' && text[at] == '\\' && at + 1 < text.size();
    const std::size_t escape = may_escape ? escapes.find(text[at + 1]) : std::string_view::npos;
    value += escape == std::string_view::npos ? text[at] : meanings[escape];
    if (escape != std::string_view::npos) ++at;
  }
  throw UsageError("a quote is not closed");
}

/// Takes what follows an `=` off `text`, with the end of its line.
std::string take_env_value(std::string_view& text) {
  const std::string_view start = text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
  if (!start.starts_with('"') && !start.starts_with('\'')) {
    const std::string_view line = cut(text, '\n');
    return std::string(trim(line.substr(0, std::min(line.find(" #"), line.find("\t#")))));
  }

  text = start;
  std::string value = take_quoted(text);
  const std::string_view after = trim(cut(text, '\n'));
  if (!after.empty() && !after.starts_with('#'))
    throw UsageError("there is more after the closing quote");
  return value;
}

/// Gives nothing for a comment or an empty line.
std::optional<Variable> take_variable(std::string_view& text) {
  const std::size_t end = std::min(text.find_first_of("=#\n"), text.size());
  std::vector<std::string_view> words = words_of(text.substr(0, end));
  const bool has_value = text.substr(end).starts_with('=');
  if (words.size() == 2 && words.front() == "export") words.erase(words.begin());
  if (words.empty() && !has_value) {
    cut(text, '\n');
    return std::nullopt;
  }
  if (words.size() != 1 || words.front().find_first_of("\"'") != std::string_view::npos) {
    throw UsageError("expected NAME=VALUE");
  }

  cut(text, has_value ? '=' : '\n');
  return Variable{std::string(words.front()),
                  has_value ? std::optional(take_env_value(text)) : std::nullopt};
}

}  // namespace

Variable parse_variable(const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string::npos) return {word, std::nullopt};
  return {word.substr(0, equals), word.substr(equals + 1)};
}

std::optional<std::string> value_of(const Variable& variable) {
  if (variable.value) return variable.value;
  const char* here = ::secure_getenv(variable.name.c_str());
  return here != nullptr ? std::optional<std::string>(here) : std::nullopt;
}

std::vector<Variable> read_env_file(const std::string& path) {
  std::string text;
  try {
    text = boost::replace_all_copy(read_text_file(path), "\r\n", "\n");
  } catch (const Error& error) {
    throw UsageError(error.message());
  }
  // Or a file whose lines end in CR alone would pass for one variable.
  if (text.find_first_of(std::string_view("\r\0", 2)) != std::string::npos) {
    throw UsageError(path + " holds a NUL, or a carriage return that ends no line");
  }

  std::vector<Variable> variables;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view before = std::string_view(text).substr(0, text.size() - rest.size());
    try {
      if (auto variable = take_variable(rest)) variables.push_back(std::move(*variable));
    } catch (const UsageError& error) {
      throw UsageError(
          fmt::format("{}, line {}: {}", path, std::ranges::count(before, '\n') + 1, error.what()));
    }
  }
  return variables;
}

}  // namespace bellhop::command
