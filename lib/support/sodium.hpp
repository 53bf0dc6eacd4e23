#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

/// What every use of libsodium's cryptography needs.
namespace bellhop {

/// Early in a boot, this waits until the kernel has entropy. So nothing calls it at start-up.
void start_sodium();

inline const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

template <std::size_t Size>
std::string_view text_of(const std::array<unsigned char, Size>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), Size};
}

/// Gives nothing unless `text` has exactly the size of an `Array`.
template <class Array>
std::optional<Array> to_array(std::string_view text) {
  Array bytes{};
  if (text.size() != bytes.size()) return std::nullopt;
  std::copy_n(bytes_of(text), bytes.size(), bytes.begin());
  return bytes;
}

}  // namespace bellhop
