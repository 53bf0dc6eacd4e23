#include "fs/path_lock.hpp"

#include "os/posix.hpp"

#include <condition_variable>
#include <mutex>
#include <set>

namespace bellhop::agent::fs {

struct PathLock::Holders {
  std::mutex mutex;
  std::condition_variable changed;
  std::set<Key> keys;
};

PathLock::Holders& PathLock::holders() {
  static Holders all;
  return all;
}

PathLock::PathLock(const FileCallContext& context, const ResolvedPath& place,
                   std::string_view path) {
  struct stat directory{};
  checked(::fstat(place.directory(), &directory), "stat the directory of", path);
  key_ = {directory.st_dev, directory.st_ino, place.name()};

  Holders& all = holders();
  std::unique_lock lock(all.mutex);
  const auto take = [&] {
    context.throw_if_cancelled();
    return all.keys.insert(key_).second;
  };
  if (!all.changed.wait_for(lock, std::chrono::seconds(5), take)) {
    throw Error(Errc::busy, fmt::format("an earlier change to {} is stuck", path));
  }
}

PathLock::~PathLock() {
  Holders& all = holders();
  const std::scoped_lock lock(all.mutex);
  all.keys.erase(key_);
  all.changed.notify_all();
}

}  // namespace bellhop::agent::fs
