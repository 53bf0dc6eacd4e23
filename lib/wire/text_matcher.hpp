#pragma once

#include "support/plain_text.hpp"

#include <cstdint>
#include <cstring>
#include <string_view>

namespace bellhop::wire {

/// Matches JSON that is spelt in one known way. Each step takes what it matches off the front of
/// the text, and says whether there was any.
///
/// All steps are inlined, since the compiler then compares a known text without calling `memcmp`.
class TextMatcher {
 public:
  explicit TextMatcher(std::string_view text) : next_(text.begin()), end_(text.end()) {}

  std::string_view rest() const { return {next_, end_}; }

  [[gnu::always_inline]] bool literal(std::string_view text) {
    if (end_ - next_ < std::ssize(text) || std::memcmp(next_, text.data(), text.size()) != 0) {
      return false;
    }
    next_ += text.size();
    return true;
  }

  /// A string of plain characters, in quotes.
  [[gnu::always_inline]] bool plain_string(std::string_view& text) {
    if (!literal("\"")) return false;
    const char* first = next_;
    next_ = skip_plain(first, end_);
    text = {first, next_};
    return literal("\"");
  }

  /// An integer from 0 up that has at most 19 digits, and so cannot overflow.
  [[gnu::always_inline]] bool digits(std::uint64_t& value) {
    constexpr std::ptrdiff_t max_digits = 19;
    const char* first = next_;
    for (value = 0; next_ != end_ && *next_ >= '0' && *next_ <= '9'; ++next_) {
      value = 10 * value + static_cast<unsigned>(*next_ - '0');
    }
    const std::ptrdiff_t count = next_ - first;
    return count == 1 || (count > 1 && count <= max_digits && *first != '0');
  }

 private:
  const char* next_;
  const char* end_;
};

}  // namespace bellhop::wire
