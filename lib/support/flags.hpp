#pragma once

#include "support/suggestions.hpp"

#include <boost/program_options/parsers.hpp>
#include <fmt/format.h>

#include <vector>

// What both programs add to Program_options. The library itself does not link that.
namespace bellhop {

inline std::vector<std::string> long_names(
    const boost::program_options::options_description& known) {
  std::vector<std::string> names;
  for (const auto& option : known.options()) names.push_back(option->long_name());
  return names;
}

/// Runs `parser`. The error for an unknown flag suggests the one that was meant.
///
/// It takes no abbreviation, since one that works today could be ambiguous in the next release.
inline boost::program_options::parsed_options parse_flags(
    boost::program_options::command_line_parser& parser,
    const boost::program_options::options_description& known, bool takes_short_flags = true) {
  namespace po = boost::program_options;
  namespace style = po::command_line_style;
  const int refused = style::allow_guessing | (takes_short_flags ? 0 : style::allow_short);
  try {
    return parser.options(known).style(style::unix_style ^ refused).run();
  } catch (const po::unknown_option& error) {
    const std::string word = error.get_option_name();
    const std::string flag = word.substr(0, word.find('='));
    const std::string name = flag.substr(std::min(flag.find_first_not_of('-'), flag.size()));
    throw po::error(fmt::format("there is no option \"{}\"{}", flag,
                                did_you_mean(name, long_names(known), "--")));
  }
}

}  // namespace bellhop
