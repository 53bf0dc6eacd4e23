#include "scan/formats/sudo_rule.hpp"

#include "support/words.hpp"

#include <algorithm>

namespace bellhop::agent::scan {
namespace {

/// The list at the front of a rule, such as "alice, %staff".
std::vector<std::string> users_of(std::string_view rule) {
  constexpr std::size_t most_users = 10'000;  // More than a check may report.
  std::vector<std::string> users;
  for (bool goes_on = true; goes_on && users.size() < most_users;) {
    rule = trim(rule);
    const std::size_t end = rule.starts_with('"') ? rule.find('"', 1) : 0;
    users.emplace_back(rule.substr(0, rule.find_first_of(", \t", end)));
    rule = trim(rule.substr(users.back().size()));
    goes_on = rule.starts_with(',');
    if (goes_on) rule.remove_prefix(1);
  }
  return users;
}

/// `packed` is a rule without its white space. Its parts are tags, commands, hosts and users to run
/// as, and `NOPASSWD` holds until `PASSWD`.
std::optional<Waiver> waiver_in_rule(std::string_view packed) {
  std::optional<Waiver> waiver;
  for (bool is_free = false; !packed.empty();) {
    const std::string_view part = packed.substr(0, packed.find_first_of(",:("));
    const std::string_view after = packed.substr(part.size(), 1);
    packed.remove_prefix(part.size() + after.size());
    if (after == "(") cut(packed, ')');

    const bool is_tag = after == ":" && part != "ALL" && !contains(part, "/");
    if (is_tag && part.ends_with("PASSWD")) is_free = part.ends_with("NOPASSWD");
    if (!is_free || is_tag || part.empty() || part.ends_with('=')) continue;
    if (!waiver) waiver = {{}, true};
    const bool is_named = contains("/!", part.substr(0, 1)) || part.starts_with("sudoedit");
    if (!is_named) waiver->is_for_named_programs = false;
  }
  return waiver;
}

std::optional<Waiver> waiver_in_defaults(std::string_view line, std::string_view packed) {
  constexpr std::string_view exempt = "exempt_group=";
  if (const std::size_t at = packed.find(exempt); at != std::string_view::npos) {
    packed.remove_prefix(at + exempt.size());
    std::string group = "%" + std::string(cut(packed, ','));
    std::erase(group, '"');
    return Waiver{{group}};
  }
  if (!contains(packed, "!authenticate")) return std::nullopt;
  if (line.starts_with("Defaults:")) return Waiver{users_of(line.substr(line.find(':') + 1))};
  return Waiver{{"ALL"}, line.starts_with("Defaults!/")};
}

}  // namespace

std::optional<Waiver> waiver_in(std::string_view line) {
  std::string packed(line);
  std::erase_if(packed, [](char each) { return each == ' ' || each == '\t'; });
  if (line.starts_with("Defaults")) return waiver_in_defaults(line, packed);
  std::optional<Waiver> waiver = waiver_in_rule(packed);
  if (waiver) waiver->users = users_of(line);
  return waiver;
}

}  // namespace bellhop::agent::scan
