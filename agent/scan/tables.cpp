#include "scan/tables.hpp"

#include "support/number.hpp"
#include "support/text_file.hpp"

#include <algorithm>

namespace bellhop::agent::scan {

void for_each_row(Audit& audit, const char* table, const std::function<void(const Row&)>& visit) {
  const std::string text = read_lines(audit, table).value_or("");
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view line = trim(cut(rest, '\n'));
    if (std::ranges::count(line, ':') < 2 || contains("#+-:", line.substr(0, 1))) continue;
    visit({cut(line, ':'), cut(line, ':'), read_id(cut(line, ':')), cut(line, ':')});
  }
}

std::optional<std::uint32_t> read_id(std::string_view digits) {
  digits = trim(digits);
  if (digits == "-0" || digits.starts_with('+')) digits.remove_prefix(1);
  return parse_number<std::uint32_t>(digits);
}

bool is_member(std::string_view members, std::string_view user) {
  while (!members.empty()) {
    if (trim(cut(members, ',')) == user) return true;
  }
  return false;
}

}  // namespace bellhop::agent::scan
