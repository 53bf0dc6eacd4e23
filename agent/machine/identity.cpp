#include "machine/identity.hpp"

#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "os/trust.hpp"
#include "runtime/procfs.hpp"

#include <bellhop/codec.hpp>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <unistd.h>

#include <cstdio>

namespace bellhop::agent::machine {
namespace {

constexpr const char* identity_folder = "/run/bellhop";
constexpr const char* identity_file = "/run/bellhop/restored.json";
constexpr const char* new_identity_file = "/run/bellhop/restored.json.new";

/// A later agent may be the one to read it, so fields may only be added.
struct SavedIdentity {
  std::string boot_id;  ///< Since /run need not be a tmpfs.
  std::optional<std::string> instance;
  std::vector<std::string> authorized_keys;
};
BOOST_DESCRIBE_STRUCT(SavedIdentity, (), (boot_id, instance, authorized_keys))

Identity read_identity() {
  const auto saved = from_result<SavedIdentity>(json::parse(read_trusted_text_file(identity_file)));
  // Where either id is unknown, it may well be the same boot.
  const std::string this_boot = boot_id();
  if (!saved.boot_id.empty() && !this_boot.empty() && saved.boot_id != this_boot) return {};
  return Identity::from_words(saved.instance, saved.authorized_keys);
}

}  // namespace

Identity Identity::from_words(std::optional<std::string> instance,
                              const std::vector<std::string>& keys) {
  Identity identity{std::move(instance), {}};
  for (const std::string& word : keys) identity.keys.push_back(PublicKey::parse(word));
  return identity;
}

std::vector<std::string> Identity::key_words() const {
  std::vector<std::string> words;
  words.reserve(keys.size());
  for (const PublicKey& key : keys) words.push_back(key.word());
  return words;
}

Identity load_identity() {
  if (::access(identity_file, F_OK) < 0 && errno == ENOENT) return {};
  try {
    return read_identity();
  } catch (const std::exception& error) {
    throw Error(Errc::io,
                fmt::format("cannot use this clone's keys in {}: {}", identity_file, error.what()));
  }
}

void save_identity(const Identity& identity) {
  const SavedIdentity saved{boot_id(), identity.instance, identity.key_words()};

  make_directories(identity_folder);
  if (const auto reason = why_untrusted(identity_folder)) {
    throw Error(Errc::permission_denied,
                "there is no safe place for this clone's keys: " + *reason);
  }
  ::unlink(new_identity_file);
  write_new_file(new_identity_file, json::serialize(to_json(saved)) + '\n', 0600);
  checked(::rename(new_identity_file, identity_file), "replace", identity_file);
}

}  // namespace bellhop::agent::machine
