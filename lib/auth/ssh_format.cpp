#include "auth/ssh_format.hpp"

#include "support/encoding.hpp"
#include "support/sodium.hpp"

#include <bellhop/error.hpp>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

namespace bellhop::auth::ssh {

std::string number(std::uint32_t value) {
  std::array<unsigned char, 4> bytes{};
  boost::endian::store_big_u32(bytes.data(), value);
  return std::string(text_of(bytes));
}

std::string string(std::string_view bytes) {
  return number(static_cast<std::uint32_t>(bytes.size())).append(bytes);
}

std::string_view Reader::take(std::size_t count) {
  if (count > rest_.size()) reject_damaged();
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::uint32_t Reader::number() { return boost::endian::load_big_u32(bytes_of(take(4))); }

std::string encode_key(const PublicKey& key) {
  return string(key_type) + string(text_of(key.raw()));
}

PublicKey decode_key(std::string_view blob) {
  Reader reader(blob);
  if (const std::string_view type = reader.string(); type != key_type) reject_type(type);
  const auto raw = to_array<PublicKey::Raw>(reader.string());
  if (!raw || !reader.at_end()) reject_damaged();
  return PublicKey(*raw);
}

void reject_damaged() { throw Error(Errc::invalid_params, "the key is cut short or damaged"); }

void reject_type(std::string_view type) {
  throw Error(Errc::unsupported, fmt::format("the key is of type {}, and only {} is supported",
                                             excerpt(type), key_type));
}

}  // namespace bellhop::auth::ssh
