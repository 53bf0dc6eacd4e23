#pragma once

#include "command/context.hpp"

namespace bellhop::command {

/// What the user could do next. It is empty where the error's own message says all that is known.
std::string_view advice_for(const Error& error, const Context& context);

/// The same, for a program that `exec` could not start.
std::string_view advice_on_program(std::string_view program);

}  // namespace bellhop::command
