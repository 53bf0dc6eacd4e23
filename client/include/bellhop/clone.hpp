#pragma once

#include <bellhop/detail/options.hpp>
#include <bellhop/keys.hpp>
#include <bellhop/methods/machine.hpp>

#include <string>
#include <utility>

namespace bellhop {

/// The new identity that `Agent::restored` gives a guest that was restored from a snapshot.
/// Whatever is not set stays as it is.
class Clone : public detail::Options<methods::RestoredParams> {
 public:
  Clone() = default;

  BELLHOP_SETTER(Clone, hostname(std::string name), values_.hostname = std::move(name))

  /// A name that `hello` and `status` show.
  BELLHOP_SETTER(Clone, instance(std::string name), values_.instance = std::move(name))

  /// Adds to the keys that replace all those that the agent admits.
  BELLHOP_SETTER(Clone, authorized_key(const PublicKey& key),
                 detail::get_or_create(values_.authorized_keys).push_back(key.word()))
};

}  // namespace bellhop
