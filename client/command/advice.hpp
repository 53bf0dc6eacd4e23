#pragma once

#include "command/context.hpp"

namespace bellhop::command {

/// Writes a failure to standard error, with what the user could do next.
void report_failure(const Error& error, const Context& context);

/// What the user could do about a program that `exec` could not start. It may be empty.
std::string_view advice_on_program(std::string_view program);

}  // namespace bellhop::command
