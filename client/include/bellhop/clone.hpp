#pragma once

#include <bellhop/detail/access.hpp>
#include <bellhop/keys.hpp>
#include <bellhop/methods/machine.hpp>

#include <string>
#include <utility>

namespace bellhop {

/// What a clone gets of its own. Whatever is not named stays as it is.
class Clone {
 public:
  Clone() noexcept;

  Clone& hostname(std::string name) &;
  Clone hostname(std::string name) && { return std::move(hostname(std::move(name))); }

  /// A name that `hello` and `status` show.
  Clone& instance(std::string name) &;
  Clone instance(std::string name) && { return std::move(instance(std::move(name))); }

  /// Adds to the keys that replace all those that the agent admits.
  Clone& authorized_key(const PublicKey& key) &;
  Clone authorized_key(const PublicKey& key) && { return std::move(authorized_key(key)); }

 private:
  friend struct detail::Access;
  methods::RestoredParams params_;  // All but the time and the entropy.
};

}  // namespace bellhop
