#include "output.hpp"

#include "support/posix.hpp"

#include <bellhop/bytes.hpp>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <unistd.h>

#include <algorithm>
#include <iostream>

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

}  // namespace

void print(std::string_view bytes) { write_all(STDOUT_FILENO, bytes, "standard output"); }

void print_json(const json::value& value) {
  // JSON escapes the controls below the space, but not DEL or those from U+0080 to U+009F.
  std::string line;
  for (const char character : json::serialize(value)) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_c1 = byte >= 0x80 && byte <= 0x9F && line.ends_with('\xC2');
    if (is_c1) line.pop_back();
    if (is_c1 || byte == 0x7F) {
      line += fmt::format("\\u{:04x}", byte);
    } else {
      line += character;
    }
  }
  print(line + '\n');
}

Fields flatten(const json::object& object) {
  Fields fields;
  flatten_into(object, "", fields);
  return fields;
}

void print_fields(const Fields& fields) {
  Rows rows;
  for (const auto& [name, value] : fields) rows.push_back({name, value});
  print_table(rows);
}

void print_table(const Rows& rows) {
  std::vector<std::size_t> widths(rows.empty() ? 0 : rows.front().size() - 1);
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      widths[column] = std::clamp(row[column].size(), widths[column], widest_name);
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column) {
      text += fmt::format("{:<{}}  ", row[column], widths[column]);
    }
    text += row.back() + '\n';
  }
  print(text);
}

void complain(std::string_view message) { std::cerr << "bellhop: " + printable(message) + '\n'; }

}  // namespace bellhop::command
