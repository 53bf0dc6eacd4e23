#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <string_view>

namespace bellhop::command {

/// Writes to standard output as it is. Text from the guest must have been through `printable`.
void print(std::string_view bytes);

/// One line, with no control character left that a terminal would act on.
void print_json(const json::value& value);

/// A line for each field, with the values aligned. Nested names are joined with a dot.
void print_fields(const json::object& object);

/// Writes "bellhop: `message`" to standard error, escaped.
void complain(std::string_view message);

}  // namespace bellhop::command
