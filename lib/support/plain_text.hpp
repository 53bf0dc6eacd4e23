#pragma once

#include <array>
#include <bit>
#include <climits>
#include <cstdint>
#include <cstring>
#include <string_view>

// A character is *plain* if it is printable ASCII that JSON does not escape. Most text is, and
// needs neither a check of its UTF-8 nor a parser.

namespace bellhop {

inline bool is_plain(char character) {
  static constexpr auto table = [] {
    std::array<bool, 256> plain{};
    for (unsigned char code = ' '; code <= '~'; ++code) plain[code] = code != '"' && code != '\\';
    return plain;
  }();
  return table[static_cast<unsigned char>(character)];
}

/// The first character from `next` on that is not plain, or `end`.
[[gnu::always_inline]] inline const char* skip_plain(const char* next, const char* end) {
  using Block [[gnu::vector_size(16)]] = signed char;  // Each operator acts on all 16 at once.
  constexpr std::ptrdiff_t half_bytes = sizeof(Block) / 2;
  for (; std::endian::native == std::endian::little && end - next >= 2 * half_bytes;
       next += sizeof(Block)) {
    Block block{};
    std::memcpy(&block, next, sizeof block);
    const auto is_special = (block < ' ') | (block == '\x7f') | (block == '"') | (block == '\\');
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(is_special);
    if (low != 0) return next + std::countr_zero(low) / CHAR_BIT;
    if (high != 0) return next + half_bytes + std::countr_zero(high) / CHAR_BIT;
  }
  while (next != end && is_plain(*next)) ++next;
  return next;
}

inline std::size_t plain_length(std::string_view text) {
  return static_cast<std::size_t>(skip_plain(text.begin(), text.end()) - text.begin());
}

inline bool is_plain(std::string_view text) {
  return skip_plain(text.begin(), text.end()) == text.end();
}

}  // namespace bellhop
