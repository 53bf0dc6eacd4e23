#include "scan/formats/sshd_settings.hpp"

#include "scan/formats/tables.hpp"
#include "support/words.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <fnmatch.h>

#include <algorithm>
#include <set>

namespace bellhop::agent::scan {
namespace {

using Names = std::vector<std::string>;

/// Whose connections are in question. What is empty is not known.
struct Login {
  Names user = {};
  Names groups = {};
};

enum class Applies : std::uint8_t { no, perhaps, always };

/// sshd's patterns have `*` and `?`, and no sets.
bool fits_any(std::string_view pattern, const Names& names) {
  const std::string plain = boost::replace_all_copy(std::string(pattern), "[", "[[]");
  return std::ranges::any_of(names, [&](const std::string& name) {
    return ::fnmatch(plain.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
  });
}

/// A list holds if a name fits one of its patterns, and none fits one that starts with `!`.
Applies check(Audit& audit, const Criterion& criterion, const Names& names) {
  const bool all_have_one = criterion.attribute != "rdomain";
  bool has_positive = false;
  bool has_negative = false;
  bool fits = false;
  for (std::string_view rest = criterion.patterns; !rest.empty();) {
    std::string_view pattern = cut(rest, ',');
    audit.count_input((1 + pattern.size()) * (1 + names.size()));
    const bool is_negative = pattern.starts_with('!');
    if (is_negative) pattern.remove_prefix(1);
    const bool fits_this = (pattern == "*" && all_have_one) || fits_any(pattern, names);
    if (is_negative && fits_this) return Applies::no;
    (is_negative ? has_negative : has_positive) = true;
    fits = fits || fits_this;
  }
  if (!has_positive || (!fits && !names.empty())) return Applies::no;
  return fits && (!has_negative || !names.empty()) ? Applies::always : Applies::perhaps;
}

/// What is left to chance of a `Match`, or nothing if it cannot apply to `login`.
std::optional<std::set<Criterion>> open_criteria(Audit& audit, const std::vector<Criterion>& match,
                                                 const Login& login) {
  const Names unknown;
  std::set<Criterion> open;
  for (const Criterion& criterion : match) {
    const Names& groups = criterion.attribute == "group" ? login.groups : unknown;
    const Applies applies =
        check(audit, criterion, criterion.attribute == "user" ? login.user : groups);
    if (applies == Applies::no) return std::nullopt;
    if (applies == Applies::perhaps) open.insert(criterion);
  }
  return open;
}

Login login_of(Audit& audit, const Row& user) {
  Login login{{std::string(user.name)}};
  for_each_row(audit, "/etc/group", [&](const Row& group) {
    if (group.id == read_id(user.fourth) || is_member(group.fourth, user.name)) {
      login.groups.emplace_back(group.name);
    }
  });
  return login;
}

std::vector<Login> logins_of_root(Audit& audit) {
  std::vector<Login> logins;
  for_each_row(audit, "/etc/passwd", [&](const Row& user) {
    if (user.id == 0U) logins.push_back(login_of(audit, user));
  });
  if (logins.empty()) logins.push_back({{"root"}});
  return logins;
}

bool is_under_match(const SshdLine& line) { return line.match.has_value(); }

/// Adds the index of each line that some connection of `login` goes by, and past the last for none.
void add_deciding_lines(Audit& audit, const std::vector<SshdLine>& lines, const Login& login,
                        std::set<std::size_t>& deciding_lines) {
  std::vector<std::set<Criterion>> earlier;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (!lines[index].match) continue;
    audit.count_input(earlier.size());
    auto open = open_criteria(audit, *lines[index].match, login);
    const auto takes_all = [&](const auto& other) { return std::ranges::includes(*open, other); };
    if (!open || std::ranges::any_of(earlier, takes_all)) continue;
    deciding_lines.insert(index);
    if (open->empty()) return;
    earlier.push_back(std::move(*open));
  }
  const auto global = std::ranges::find_if_not(lines, is_under_match);
  deciding_lines.insert(static_cast<std::size_t>(global - lines.begin()));
}

bool is_known(std::string_view value, const SshdSetting& setting) {
  return value == "yes" || value == "no" ||
         (setting.is_about_root && (value == "prohibit-password" || value == "without-password" ||
                                    value == "forced-commands-only"));
}

}  // namespace

std::optional<std::vector<SshdLine>> lines_saying_yes(Audit& audit, const SshdSetting& setting) {
  std::optional<SshdConfig> config = read_sshd_config(audit, setting.keyword);
  if (!config) return std::nullopt;
  std::vector<SshdLine>& lines = config->lines;
  for (SshdLine& line : lines) {
    line.value = lower_case(line.value);
    if (setting.is_global && line.match && line.match->empty()) line.match.reset();
    if (!is_known(line.value, setting)) skip_line(audit, line);
  }

  std::set<std::size_t> deciding_lines;
  const bool user_matters = setting.is_about_root && std::ranges::any_of(lines, is_under_match);
  for (const Login& login : user_matters ? logins_of_root(audit) : std::vector<Login>(1)) {
    add_deciding_lines(audit, lines, login, deciding_lines);
  }

  lines.push_back({setting.is_yes_by_default ? "yes" : "no", config->path});
  std::vector<SshdLine> saying_yes;
  for (const std::size_t index : deciding_lines) {
    if (lines[index].value == "yes") saying_yes.push_back(std::move(lines[index]));
  }
  return saying_yes;
}

}  // namespace bellhop::agent::scan
