#pragma once

#include <boost/program_options/options_description.hpp>

namespace bellhop::agent {

/// The options that a config file may hold too, with their defaults and their help.
boost::program_options::options_description describe_settings();

/// The options above, and those that only a command line may hold.
boost::program_options::options_description describe_flags();

}  // namespace bellhop::agent
