#include "auth/key_list.hpp"

#include "auth/ssh_format.hpp"
#include "support/encoding.hpp"
#include "support/words.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::auth {
namespace {

constexpr std::size_t max_complaints = 8;

bool names_key_type(std::string_view word) {
  return word.starts_with("ssh-") || word.starts_with("ecdsa-") || word.starts_with("sk-");
}

}  // namespace

PublicKey parse_key_line(std::string_view line) {
  const auto words = words_of(line);
  if (!words.empty() && words[0] == ssh::key_type) {
    const auto blob = words.size() > 1 ? from_base64(words[1]) : std::nullopt;
    if (!blob) ssh::reject_damaged();
    return ssh::decode_key(*blob);
  }
  if (!words.empty() && names_key_type(words[0])) ssh::reject_type(words[0]);
  if (std::ranges::any_of(words, names_key_type)) {
    throw Error(Errc::unsupported, "options before a key are not supported");
  }
  if (line.find("PRIVATE KEY") != std::string_view::npos) {
    throw Error(Errc::invalid_params, "this is a private key; use its .pub file");
  }
  throw Error(Errc::invalid_params, "expected ssh-ed25519 and a key in base64");
}

KeyList parse_key_list(std::string_view text) {
  KeyList list;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    // Past the last complaint a line is not worth an exception, which any caller can ask for.
    const bool heard = list.complaints.size() < max_complaints;
    if (!heard && !line.starts_with(ssh::key_type)) continue;
    try {
      list.keys.push_back(parse_key_line(line));
    } catch (const Error& error) {
      if (heard) list.complaints.push_back(fmt::format("line {}: {}", number, error.message()));
    }
  }
  return list;
}

}  // namespace bellhop::auth
