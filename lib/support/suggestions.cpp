#include "support/suggestions.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace bellhop {
namespace {

constexpr std::size_t max_typed_word = 64;
constexpr std::size_t max_suggestions = 3;

/// How many letters must be added, dropped, changed or swapped with their neighbour.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> old = older;
  std::vector<std::size_t> row = older;
  std::iota(row.begin(), row.end(), 0);  // NOLINT(modernize-use-ranges): that is C++23.
  for (std::size_t i = 1; i <= from.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t change = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + change});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view word, std::span<const std::string> known,
                         std::string_view prefix) {
  if (word.size() > max_typed_word) return {};
  std::size_t nearest = word.size() < 6 ? 1 : 2;
  std::vector<std::string_view> names;
  for (const std::string& name : known) {
    if (name.size() > max_typed_word) continue;
    const bool is_cut_short = word.size() >= 3 && name.starts_with(word);
    const std::size_t distance = is_cut_short ? 1 : edit_distance(word, name);
    if (distance > nearest || distance >= word.size()) continue;
    if (distance < nearest) names.clear();
    nearest = distance;
    if (names.size() < max_suggestions) names.push_back(name);
  }

  std::string question;
  for (const std::string_view name : names) {
    question.append(question.empty() ? "; did you mean " : " or ").append(prefix).append(name);
  }
  return question.empty() ? question : question + '?';
}

}  // namespace bellhop
