#include "fs/turn.hpp"

#include "support/posix.hpp"

#include <condition_variable>
#include <mutex>
#include <set>

namespace bellhop::agent::fs {

struct Turn::Holders {
  std::mutex mutex;
  std::condition_variable changed;
  std::set<Place> places;
};

Turn::Holders& Turn::holders() {
  static Holders all;
  return all;
}

Turn::Turn(const Destination& destination, std::string_view path) {
  struct stat directory{};
  checked(::fstat(destination.directory(), &directory), "stat the directory of", path);
  place_ = {directory.st_dev, directory.st_ino, destination.name()};

  Holders& all = holders();
  std::unique_lock lock(all.mutex);
  const auto take = [&] { return all.places.insert(place_).second; };
  if (!all.changed.wait_for(lock, std::chrono::seconds(5), take)) {
    throw Error(Errc::busy, fmt::format("an earlier write to {} is stuck", path));
  }
}

Turn::~Turn() {
  Holders& all = holders();
  const std::lock_guard lock(all.mutex);
  all.places.erase(place_);
  all.changed.notify_all();
}

}  // namespace bellhop::agent::fs
