#pragma once

#include <bellhop/keys.hpp>

#include <cstdint>
#include <string>
#include <string_view>

/// The binary encoding inside OpenSSH's key files: RFC 4251's `uint32` and `string`.
namespace bellhop::auth::ssh {

inline constexpr std::string_view key_type = "ssh-ed25519";

std::string number(std::uint32_t value);
std::string string(std::string_view bytes);

/// Throws `invalid_params` if the bytes run out.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t count);
  std::uint32_t number();
  std::string_view string() { return take(number()); }
  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

std::string encode_key(const PublicKey& key);
PublicKey decode_key(std::string_view blob);

[[noreturn]] void reject_damaged();
[[noreturn]] void reject_type(std::string_view type);

}  // namespace bellhop::auth::ssh
