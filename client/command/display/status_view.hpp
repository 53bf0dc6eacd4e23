#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

namespace bellhop::command {

/// Prints the result of `status` for a person. A field that a later agent adds shows as it is.
void print_status(const json::value& result);

}  // namespace bellhop::command
