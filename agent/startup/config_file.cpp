#include "startup/config_file.hpp"

#include "startup/shell_words.hpp"
#include "support/flags.hpp"
#include "support/words.hpp"

#include <boost/program_options/parsers.hpp>
#include <fmt/format.h>

#include <set>

namespace bellhop::agent {
namespace {

namespace po = boost::program_options;

/// Where the quote at `opening` is closed, or `npos`.
std::size_t find_closing_quote(std::string_view text, std::size_t opening) {
  for (std::size_t at = opening + 1; at < text.size(); ++at) {
    if (text[at] == text[opening]) return at;
    if (text[opening] == '"' && text[at] == '\\') ++at;
  }
  return std::string_view::npos;
}

/// As in a shell, a comment's `#` starts a word and stands outside quotes.
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '#' && (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t')) {
      return trim(line.substr(0, at));
    }
    if (line[at] == '\\') {
      ++at;
    } else if (line[at] == '"' || line[at] == '\'') {
      const std::size_t closing = find_closing_quote(line, at);
      if (closing != std::string_view::npos) at = closing;
    }
  }
  return line;
}

/// Gives `value` as it is, unless one pair of quotes holds all of it.
std::string without_quotes(std::string_view value) {
  if (!value.starts_with('"') && !value.starts_with('\'')) return std::string(value);
  const bool is_whole = find_closing_quote(value, 0) == value.size() - 1;
  return is_whole ? split_shell_words(value)->front() : std::string(value);
}

po::option parse_setting(std::string_view line, const po::options_description& known) {
  const std::size_t equals = line.find('=');
  const std::string name = lower_case(trim(line.substr(0, equals)));
  const po::option_description* description =
      name.empty() ? nullptr : known.find_nothrow(name, false);
  const bool is_switch = description != nullptr && description->semantic()->max_tokens() == 0;
  if (equals == std::string_view::npos && is_switch) return {name, {"true"}};
  if (equals == std::string_view::npos) throw po::error("expected `name = value`");
  if (description == nullptr) {
    throw po::error(
        fmt::format("there is no option \"{}\"{}", name, did_you_mean(name, long_names(known))));
  }

  // The quotes of a command are read when it is split into words.
  const std::string_view spelled = trim(line.substr(equals + 1));
  const std::string value = name == "run" ? std::string(spelled) : without_quotes(spelled);
  if (value.empty()) throw po::error(fmt::format("{} has no value", name));
  return {name, {value}};
}

/// Throws for a value of the wrong type, or a second one where one is allowed.
po::variables_map to_values(const po::parsed_options& settings) {
  po::variables_map values;
  po::store(settings, values);
  return values;
}

}  // namespace

po::variables_map parse_config_file(std::string_view text, std::string_view path,
                                    const po::options_description& known) {
  po::parsed_options settings(&known);
  std::set<std::string> seen;
  std::size_t number = 0;
  for (const std::string_view whole_line : lines_of(text)) {
    ++number;
    try {
      // Or a file whose lines end in CR alone could pass for one comment.
      if (whole_line.find_first_of(std::string_view("\r\0", 2)) != std::string_view::npos) {
        throw po::error("it holds a carriage return or a NUL");
      }
      const std::string_view line = without_comment(whole_line);
      if (line.empty()) continue;

      // Tried alone, or twice if its name has come before, so that an error falls on its own line.
      const po::option setting = parse_setting(line, known);
      po::parsed_options trial(&known);
      trial.options.assign(seen.insert(setting.string_key).second ? 1 : 2, setting);
      to_values(trial);
      settings.options.push_back(setting);
    } catch (const po::error& error) {
      throw po::error(fmt::format("{}, line {}: {}", path, number, error.what()));
    }
  }
  return to_values(settings);
}

}  // namespace bellhop::agent
