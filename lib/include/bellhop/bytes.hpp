#pragma once

#include <compare>
#include <concepts>
#include <iosfwd>
#include <string>
#include <string_view>
#include <utility>

namespace bellhop {

/// A string that need not be UTF-8, as paths, arguments and output need not be.
///
/// It travels as a JSON string where it can, and as `{"base64": "..."}` where it cannot.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::string bytes) noexcept : bytes_(std::move(bytes)) {}
  Bytes(std::string_view bytes) : bytes_(bytes) {}
  Bytes(const char* bytes) : bytes_(bytes) {}

  const std::string& str() const& noexcept { return bytes_; }
  std::string str() && noexcept { return std::move(bytes_); }
  operator std::string_view() const noexcept { return bytes_; }

  std::size_t size() const noexcept { return bytes_.size(); }
  bool empty() const noexcept { return bytes_.empty(); }

  friend auto operator<=>(const Bytes&, const Bytes&) = default;
  template <std::convertible_to<std::string_view> Text>
  friend bool operator==(const Bytes& bytes, const Text& text) {
    return bytes.bytes_ == std::string_view(text);
  }
  friend std::ostream& operator<<(std::ostream& out, const Bytes& bytes);

 private:
  std::string bytes_;
};

/// Spells control characters and whatever is not UTF-8 as `\xNN` escapes, so that a name
/// from the other side cannot drive a terminal or forge a line in a log.
std::string printable(std::string_view bytes);

}  // namespace bellhop
