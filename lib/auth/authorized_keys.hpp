#pragma once

#include "auth/key_list.hpp"

#include <optional>

namespace bellhop::auth {

/// The keys that a listener admits. It fails closed: a file that cannot be read or trusted admits
/// nobody, and still makes a key required.
class AuthorizedKeys {
 public:
  AuthorizedKeys(std::vector<PublicKey> keys, std::optional<std::string> file)
      : keys_(std::move(keys)), file_(std::move(file)) {}

  /// This and `warnings` read the file anew. Throws `too_many_clients` if there is no descriptor
  /// for that, since a refusal would be taken as final.
  bool admits(const PublicKey& key) const;

  /// What in the file grants nothing. It is for the operator, and not for a peer that was refused.
  std::vector<std::string> warnings() const;

 private:
  std::vector<PublicKey> keys_;
  std::optional<std::string> file_;
};

}  // namespace bellhop::auth
