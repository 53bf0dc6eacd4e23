#include "fs/turn.hpp"

#include "os/posix.hpp"

#include <condition_variable>
#include <mutex>
#include <set>

namespace bellhop::agent::fs {

struct Turn::Holders {
  std::mutex mutex;
  std::condition_variable changed;
  std::set<Key> keys;
};

Turn::Holders& Turn::holders() {
  static Holders all;
  return all;
}

Turn::Turn(const Actor& actor, const Place& place, std::string_view path) {
  struct stat directory{};
  checked(::fstat(place.directory(), &directory), "stat the directory of", path);
  key_ = {directory.st_dev, directory.st_ino, place.name()};

  Holders& all = holders();
  std::unique_lock lock(all.mutex);
  const auto take = [&] {
    actor.require_wanted();
    return all.keys.insert(key_).second;
  };
  if (!all.changed.wait_for(lock, std::chrono::seconds(5), take)) {
    throw Error(Errc::busy, fmt::format("an earlier change to {} is stuck", path));
  }
}

Turn::~Turn() {
  Holders& all = holders();
  const std::scoped_lock lock(all.mutex);
  all.keys.erase(key_);
  all.changed.notify_all();
}

}  // namespace bellhop::agent::fs
