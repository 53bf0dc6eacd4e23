#pragma once

#include <bellhop/keys.hpp>

#include <optional>
#include <string>
#include <vector>

namespace bellhop::agent::machine {

/// The instance name and the keys that `machine.restored` has given this clone.
///
/// Under an init it is kept in a file until the next boot. Otherwise an agent that was restarted
/// would admit the snapshot's keys again.
struct Identity {
  std::optional<std::string> instance;
  std::vector<PublicKey> keys;  ///< Sorted. While it is empty, those of the options hold.

  static Identity from_words(std::optional<std::string> instance,
                             const std::vector<std::string>& keys);
  std::vector<std::string> key_words() const;

  bool operator==(const Identity&) const = default;
};

/// Empty if none was saved since this boot. Throws if one was that cannot be read or trusted.
Identity load_identity();
void save_identity(const Identity& identity);

}  // namespace bellhop::agent::machine
