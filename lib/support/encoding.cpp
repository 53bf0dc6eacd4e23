#include "support/encoding.hpp"

#include "support/plain_text.hpp"

#include <bellhop/bytes.hpp>

#include <boost/nowide/utf/utf.hpp>
#include <fmt/format.h>
#include <sodium/utils.h>

#include <algorithm>
#include <ostream>
#include <utility>

namespace bellhop {
namespace {

struct Character {
  std::size_t size = 0;  // Zero if the bytes are not UTF-8.
  char32_t code = 0;
};

using Utf8 = boost::nowide::utf::utf_traits<char>;

Character first_character(std::string_view bytes) {
  const char* next = bytes.data();
  const auto code = Utf8::decode(next, bytes.data() + bytes.size());
  if (code == boost::nowide::utf::illegal || code == boost::nowide::utf::incomplete) return {};
  return {static_cast<std::size_t>(next - bytes.data()), code};
}

/// Controls, and the marks that reorder or break a line of text.
bool drives_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

template <class Predicate>
std::string escape(std::string_view bytes, Predicate is_unsafe) {
  std::string text;
  while (!bytes.empty()) {
    const auto [size, code] = first_character(bytes);
    const std::string_view character = bytes.substr(0, std::max<std::size_t>(size, 1));
    if (size == 0 || is_unsafe(code)) {
      for (const char byte : character) {
        text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
      }
    } else {
      text += character;
    }
    bytes.remove_prefix(character.size());
  }
  return text;
}

}  // namespace

std::string printable(std::string_view bytes) { return escape(bytes, drives_terminal); }

std::ostream& operator<<(std::ostream& out, const Bytes& bytes) { return out << bytes.str(); }

bool is_utf8(std::string_view bytes) {
  bytes.remove_prefix(plain_length(bytes));
  while (!bytes.empty()) {
    const std::size_t size = first_character(bytes).size;
    if (size == 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

std::string_view unfinished_character(std::string_view bytes) {
  for (std::size_t size = 1; size <= std::min<std::size_t>(3, bytes.size()); ++size) {
    const std::string_view last = bytes.substr(bytes.size() - size);
    if (Utf8::is_trail(last.front())) continue;
    return std::cmp_greater_equal(Utf8::trail_length(last.front()), size) ? last
                                                                          : std::string_view();
  }
  return {};
}

void drop_split_character(std::string& bytes) {
  const std::size_t whole = bytes.size() - unfinished_character(bytes).size();
  if (whole < bytes.size() && is_utf8(std::string_view(bytes).substr(0, whole)))
    bytes.resize(whole);
}

std::string excerpt(std::string_view bytes, std::size_t maximum) {
  std::string text = escape(bytes.substr(0, maximum), [](char32_t code) { return code == 0; });
  if (bytes.size() > maximum) text += "...";
  return text;
}

std::string to_base64(std::string_view bytes) {
  constexpr int variant = sodium_base64_VARIANT_ORIGINAL;
  std::string text(sodium_base64_encoded_len(bytes.size(), variant), '\0');
  sodium_bin2base64(text.data(), text.size(), reinterpret_cast<const unsigned char*>(bytes.data()),
                    bytes.size(), variant);
  text.pop_back();  // The terminator.
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  // libsodium 1.0.18 takes these for digits where `char` is signed.
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0x80; })) {
    return std::nullopt;
  }
  std::string bytes(text.size() / 4 * 3, '\0');
  std::size_t size = 0;
  if (!text.empty() && sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()),
                                         bytes.size(), text.data(), text.size(), nullptr, &size,
                                         nullptr, sodium_base64_VARIANT_ORIGINAL) != 0) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace bellhop
