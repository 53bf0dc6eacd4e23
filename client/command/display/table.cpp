#include "command/display/table.hpp"

#include "command/display/output.hpp"

#include <bellhop/bytes.hpp>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace bellhop::command {
namespace {

/// The guest chooses the names, and must not get to choose how much padding is printed.
constexpr std::size_t widest_name = 40;

std::string spell(const json::value& value) {
  if (const json::string* text = value.if_string()) return printable(*text);
  if (const json::array* array = value.if_array()) {
    std::string words;
    for (const json::value& element : *array) words += (words.empty() ? "" : " ") + spell(element);
    return words;
  }
  return printable(json::serialize(value));
}

void flatten_into(const json::object& object, const std::string& prefix, Fields& fields) {
  for (const auto& entry : object) {
    const std::string name = prefix + printable(entry.key());
    if (entry.value().is_object() && name.size() < widest_name) {
      flatten_into(entry.value().get_object(), name + ".", fields);
    } else {
      fields.emplace_back(name, spell(entry.value()));
    }
  }
}

/// In columns, as fmt counts them when it pads: a wide character takes two.
std::size_t width_of(std::string_view text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

}  // namespace

void print_table(const Rows& rows, std::string_view gutter) {
  std::vector<std::size_t> widths(rows.empty() ? 0 : rows.front().size() - 1);
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::clamp(width_of(row[column].text), widths[column], widest_name);
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      const Cell& cell = row[column];
      const std::string gap(widths[column] - std::min(width_of(cell.text), widths[column]), ' ');
      const std::string shown = paint(cell.colour, cell.text);
      text.append(cell.is_number ? gap + shown : shown + gap).append(gutter);
    }
    text += paint(row.back().colour, row.back().text) + '\n';
  }
  print(text);
}

Fields flatten(const json::object& object) {
  Fields fields;
  flatten_into(object, "", fields);
  return fields;
}

void print_fields(const Fields& fields) {
  Rows rows;
  for (const auto& [name, value] : fields) rows.push_back({{name, Colour::bold}, {value}});
  print_table(rows);
}

}  // namespace bellhop::command
