#pragma once

#include <bellhop/keys.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace bellhop::auth {

/// The parsed contents of an `authorized_keys` file.
struct KeyList {
  std::vector<PublicKey> keys;
  std::vector<std::string> complaints;  ///< Why lines grant nothing: the first few, by number.
};

KeyList parse_key_list(std::string_view text);

/// One `ssh-ed25519` line. Options are refused, since ignoring one would grant more than was meant.
PublicKey parse_key_line(std::string_view line);

}  // namespace bellhop::auth
