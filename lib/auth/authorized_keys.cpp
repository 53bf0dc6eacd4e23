#include "auth/authorized_keys.hpp"

#include "support/text_file.hpp"

#include <bellhop/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace bellhop::auth {

bool AuthorizedKeys::admits(const PublicKey& key) const {
  return std::ranges::count(keys_, key) > 0 || std::ranges::count(read_file().keys, key) > 0;
}

std::vector<std::string> AuthorizedKeys::warnings() const { return read_file().complaints; }

KeyList AuthorizedKeys::read_file() const {
  const auto nothing = [](std::string_view reason) {
    return KeyList{{}, {fmt::format("the key file grants nothing: {}", reason)}};
  };
  if (!file_) return {};

  KeyList list;
  try {
    list = parse_key_list(read_trusted_text_file(*file_));
  } catch (const Error& error) {
    return nothing(error.message());
  }
  if (list.keys.empty() && list.complaints.empty()) return nothing(*file_ + " holds no key");
  for (std::string& complaint : list.complaints) {
    complaint = fmt::format("ignoring {}, {}", *file_, complaint);
  }
  return list;
}

}  // namespace bellhop::auth
