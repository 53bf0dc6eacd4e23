#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include <string>

namespace bellhop::agent {

/// Reads `name = value` lines. An error names the file and the line.
///
/// Program_options' own reader names neither, and silently cuts a value such as `A=#fff` short.
boost::program_options::variables_map read_config_file(
    const std::string& path, const boost::program_options::options_description& known);

}  // namespace bellhop::agent
