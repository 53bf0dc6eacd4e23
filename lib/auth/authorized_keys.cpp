#include "auth/authorized_keys.hpp"

#include "os/posix.hpp"
#include "os/text_file.hpp"

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::auth {

bool AuthorizedKeys::admits(const PublicKey& key) const {
  if (std::ranges::count(keys_, key) > 0) return true;
  try {
    return file_ &&
           std::ranges::count(parse_key_list(read_trusted_text_file(*file_)).keys, key) > 0;
  } catch (const Error& error) {
    if (!is_out_of_descriptors(error)) return false;
    throw Error(Errc::too_many_clients, "the server has no descriptor left to read its keys");
  }
}

std::vector<std::string> AuthorizedKeys::warnings() const {
  const auto nothing = [](std::string_view reason) {
    return std::vector{fmt::format("the key file grants nothing: {}", reason)};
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
  return std::move(list.complaints);
}

}  // namespace bellhop::auth
