#pragma once

#include "command/display/colour.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <string>
#include <utility>
#include <vector>

namespace bellhop::command {

/// One cell of a table of text.
struct Cell {
  std::string text;  ///< It must be `printable`.
  Colour colour = Colour::plain;
  bool is_number = false;  ///< It is aligned to the right.
};

inline Cell number_cell(std::uint64_t number) {
  return {.text = std::to_string(number), .is_number = true};
}

/// The rows of a table. Each has the same number of cells.
using Rows = std::vector<std::vector<Cell>>;

/// A table that so far has only the names of its columns.
inline Rows with_heading(std::initializer_list<const char*> names) {
  Rows rows(1);
  for (const char* name : names) rows[0].push_back({name, Colour::bold});
  return rows;
}

/// A line for each row, with the columns aligned and `gutter` between them.
void print_table(const Rows& rows, std::string_view gutter = "  ");

/// Names and values, both `printable`.
using Fields = std::vector<std::pair<std::string, std::string>>;

/// Nested names are joined with a dot.
Fields flatten(const json::object& object);

/// A line for each field, with the values aligned.
void print_fields(const Fields& fields);

}  // namespace bellhop::command
