#include "scan/audit/skipped_items.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::agent::scan {

void SkippedItems::add(std::string_view kind, std::string_view identity, std::string example) {
  constexpr std::size_t max_recent = 64;
  const std::size_t hash = std::hash<std::string_view>()(identity);
  const auto known = std::ranges::find(kinds_, kind, &Kind::phrase);
  if (known == kinds_.end()) {
    kinds_.push_back({std::string(kind), std::move(example), 0, {hash}});
  } else if (std::ranges::count(known->recent, hash) == 0) {
    ++known->more;
    known->recent.push_back(hash);
    if (known->recent.size() > max_recent) known->recent.pop_front();
  }
}

std::string SkippedItems::describe() const {
  std::string text;
  for (const Kind& kind : kinds_) {
    text += (text.empty() ? "" : "; ") + kind.phrase;
    if (!kind.example.empty()) text += " " + kind.example;
    if (kind.more > 0) text += fmt::format(" and {} more", kind.more);
  }
  return text;
}

}  // namespace bellhop::agent::scan
