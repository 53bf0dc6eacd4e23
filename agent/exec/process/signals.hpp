#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <string>

namespace bellhop::agent::exec {

/// Such as "SIGKILL" or "SIGRTMIN+1".
std::string signal_name(int signal);

/// Reads the param `signal`: a number, or a name in any case, with or without its SIG.
int parse_signal(const json::value& signal);

}  // namespace bellhop::agent::exec
