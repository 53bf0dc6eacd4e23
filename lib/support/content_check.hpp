#pragma once

#include "support/sha256.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace bellhop {

/// Checks that the bytes of a file, which arrive in pieces, have the expected size and SHA-256.
class ContentCheck {
 public:
  /// Either may be left out. `path` is for errors. Throws `invalid_params` if `sha256` is not 64
  /// digits of hex.
  ContentCheck(std::string path, std::optional<std::uint64_t> size,
               const std::optional<std::string>& sha256);

  /// Throws `io` as soon as there are too many bytes.
  void add(std::string_view bytes);
  /// The same for a hole. To hash a long one takes time, so a call may add only its first part.
  void add_zeros_up_to(std::uint64_t offset);
  /// Throws `io` unless all is as expected.
  void finish();

  std::uint64_t bytes_seen() const { return bytes_seen_; }

 private:
  [[noreturn]] void reject_size(std::string_view found) const;

  std::string path_;
  std::optional<std::uint64_t> size_;
  std::optional<std::string> sha256_;
  std::optional<Sha256> hash_;
  std::uint64_t bytes_seen_ = 0;
};

}  // namespace bellhop
