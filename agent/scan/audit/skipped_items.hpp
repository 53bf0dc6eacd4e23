#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop::agent::scan {

/// Records what a stage of a scan had to skip. It keeps only a count and one example of each kind,
/// so its size is bounded.
class SkippedItems {
 public:
  /// `kind` is one of a few fixed phrases, such as "could not read". `identity` tells whether
  /// several checks have met the same thing, and `example` is how it is shown.
  void add(std::string_view kind, std::string_view identity = {}, std::string example = {});

  bool empty() const { return kinds_.empty(); }

  /// As "could not read /a (permission denied) and 2 more; the budget ran out".
  std::string describe() const;

 private:
  struct Kind {
    std::string phrase;
    std::string example;
    std::uint64_t more = 0;
    std::deque<std::size_t> recent = {};  // Hashes of identities.
  };

  std::vector<Kind> kinds_;
};

}  // namespace bellhop::agent::scan
