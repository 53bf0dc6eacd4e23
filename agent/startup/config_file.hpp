#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include <string_view>

namespace bellhop::agent {

/// Reads `name = value` lines. An error names the file and the line.
///
/// Program_options' own reader names neither, and silently cuts a value such as `A=#fff` short.
boost::program_options::variables_map parse_config_file(
    std::string_view text, std::string_view path,
    const boost::program_options::options_description& known);

}  // namespace bellhop::agent
