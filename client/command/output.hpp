#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bellhop::command {

/// Writes to standard output as it is. Text from the guest must have been through `printable`.
void print(std::string_view bytes);

/// One line, with no control character left that a terminal would act on.
void print_json(const json::value& value);

/// Names and values, both `printable`.
using Fields = std::vector<std::pair<std::string, std::string>>;

/// Nested names are joined with a dot.
Fields flatten(const json::object& object);

/// A line for each field, with the values aligned.
void print_fields(const Fields& fields);

/// Cells that are `printable`, as many in each row.
using Rows = std::vector<std::vector<std::string>>;

/// A line for each row, with the columns aligned.
void print_table(const Rows& rows);

/// Writes "bellhop: `message`" to standard error, escaped.
void complain(std::string_view message);

}  // namespace bellhop::command
