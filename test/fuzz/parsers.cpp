#include "auth/key_list.hpp"
#include "fuzz/targets.hpp"
#include "os/endpoint.hpp"
#include "support/encoding.hpp"
#include "support/words.hpp"
#include "transport/firecracker.hpp"

#include <bellhop/address.hpp>
#include <bellhop/error.hpp>

namespace bellhop::fuzz {
namespace {

/// Gives nothing if it is refused, which must be with a reason.
template <class Parse>
auto attempt(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    expect(!error.message().empty());
    return std::nullopt;
  }
}

void feed_private_key(std::string_view text) {
  const auto key = attempt([&] { return PrivateKey::parse(text); });
  expect(!key || PrivateKey::parse(key->text("")).public_key() == key->public_key());
}

void feed_public_key(std::string_view text) {
  const auto key = attempt([&] { return PublicKey::parse(text); });
  expect(!key || PublicKey::parse(key->line("")) == *key);
}

}  // namespace

/// The verdict must not depend on where the reads fall.
void feed_firecracker(std::string_view input) {
  using transport::firecracker::reply_length;
  const auto whole = attempt([&] { return reply_length(input); });
  for (std::size_t size = 0; size <= input.size(); ++size) {
    const auto part = attempt([&] { return reply_length(input.substr(0, size)); });
    if (part && !*part) {
      expect(size < transport::firecracker::max_reply_bytes);
      continue;
    }
    expect(part == whole);
    expect(!part || (input.starts_with("OK ") && input.find('\n') + 1 == **part));
    return;
  }
}

void feed_address(std::string_view input) {
  const auto address = attempt([&] { return Address(input); });
  if (!address) return;
  const Address again(address->str());
  expect(again.kind() == address->kind() && again.path() == address->path());
  expect(again.cid() == address->cid() && again.port() == address->port());
  if (address->kind() == Address::Kind::vsock) return;
  if (address->path().size() > max_socket_path_bytes) return;  // That would open it.
  expect(Endpoint(*address).size() > address->path().size());
}

/// Also as the bytes behind the base64, which mutation would otherwise seldom reach.
void feed_keys(std::string_view input) {
  const std::string base64 = to_base64(input);
  feed_public_key(input);
  feed_public_key("ssh-ed25519 " + base64);
  feed_private_key(input);
  feed_private_key("-----BEGIN OPENSSH PRIVATE KEY-----\n" + base64 +
                   "\n-----END OPENSSH PRIVATE KEY-----\n");

  const std::vector<std::string_view> lines = lines_of(input);
  for (const PublicKey& key : auth::parse_key_list(input).keys) {
    expect(std::ranges::any_of(lines, [&](std::string_view line) {
      return cut_word(line) == "ssh-ed25519" && cut_word(line) == key.word();
    }));
  }
}

}  // namespace bellhop::fuzz
