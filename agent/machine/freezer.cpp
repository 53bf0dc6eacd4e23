#include "machine/freezer.hpp"

#include "os/posix.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/this_coro.hpp>

#include <mutex>

namespace bellhop::agent::machine {
namespace {

/// Takes them in the order of freezing, and gives the paths of those that were frozen.
std::vector<Bytes> thaw_in_reverse(const std::vector<DiskFileSystem>& systems) {
  std::vector<Bytes> thawed;
  std::optional<Error> failure;
  for (auto system = systems.rbegin(); system != systems.rend(); ++system) {
    if (!system->top) continue;
    if (thaw_file_system(system->top)) {
      thawed.emplace_back(system->path);
    } else if (errno != EINVAL) {  // Which means that it is not frozen.
      failure = Error::from_errno(errno, "thaw " + system->path);
    }
  }
  if (failure) throw Error(*failure);
  return thawed;
}

}  // namespace

/// One freeze. One thread runs it, and another may undo it at any moment.
class Freezer::Freeze {
 public:
  /// It stops early if it is undone.
  FreezeReport run() {
    FreezeReport report;
    std::vector<DiskFileSystem> systems = list_in_freeze_order();
    for (const DiskFileSystem& system : systems) {
      if (system.top) continue;
      throw Error(Errc::io, fmt::format("freeze {}: another mount covers it", system.path));
    }
    for (DiskFileSystem& system : systems) {
      // EBUSY means that it is frozen already, as after an agent that was killed.
      if (freeze_file_system(system.top) || errno == EBUSY) {
        report.frozen.emplace_back(system.path);
        if (!keep(std::move(system))) break;
      } else if (errno == EOPNOTSUPP) {
        checked(::syncfs(system.top.get()), "sync", system.path);
        report.only_synced.emplace_back(system.path);
      } else {
        throw_errno("freeze", system.path);
      }
    }
    return report;
  }

  std::vector<Bytes> undo() {
    std::unique_lock lock(mutex_);
    is_undone_ = true;
    const std::vector<DiskFileSystem> frozen = std::exchange(frozen_, {});
    lock.unlock();
    return thaw_in_reverse(frozen);
  }

 private:
  /// Gives false, and thaws it again, if the freeze has meanwhile been undone.
  bool keep(DiskFileSystem system) {
    std::unique_lock lock(mutex_);
    if (!is_undone_) {
      frozen_.push_back(std::move(system));
      return true;
    }
    lock.unlock();
    thaw_file_system(system.top);
    return false;
  }

  std::mutex mutex_;
  std::vector<DiskFileSystem> frozen_;
  bool is_undone_ = false;
};

asio::awaitable<FreezeReport> Freezer::freeze(Duration timeout) {
  // The thread starts now, since at the timeout there may be no memory for one.
  const auto nothing = [] {};
  co_await thawing_thread_.run(nothing);
  while (is_freezing_ || is_thawing_) co_await changed_.wait();
  set_timeout(timeout);
  if (freeze_) co_return report_;

  co_await asio::this_coro::reset_cancellation_state(asio::disable_cancellation());
  const auto attempt = std::make_shared<Freeze>();
  freeze_ = attempt;
  is_freezing_ = true;
  has_expired_ = false;
  Log::set_files_frozen(true);
  std::exception_ptr failure;
  try {
    const auto run = [attempt] { return attempt->run(); };
    report_ = co_await freezing_thread_.run(run);
  } catch (...) {
    failure = std::current_exception();
  }
  is_freezing_ = false;
  changed_.notify();

  if (freeze_ != attempt) {
    Log::set_files_frozen(is_frozen());
    if (has_expired_)
      throw Error(Errc::timeout, "the file systems did not freeze within the timeout");
    throw Error(Errc::cancelled, "a thaw came before the file systems had frozen");
  }
  if (failure) {
    co_await thaw_if_frozen();
    std::rethrow_exception(failure);
  }
  set_timeout(timeout);  // The caller is to have all of it, however long the sync took.
  co_return report_;
}

asio::awaitable<ThawReport> Freezer::thaw() {
  std::vector<Bytes> thawed = co_await run_thaw();
  ThawReport report{std::move(thawed), has_expired_};
  co_return report;
}

asio::awaitable<void> Freezer::thaw_if_frozen() {
  if (is_frozen()) co_await run_thaw();
}

asio::awaitable<void> Freezer::end_for_clone() {
  has_expired_ = false;
  return thaw_if_frozen();
}

void Freezer::set_timeout(Duration timeout) {
  clock_.set(timer_.emplace(), timeout,
             [this] { asio::co_spawn(executor_, thaw_at_timeout(), asio::detached); });
}

asio::awaitable<void> Freezer::thaw_at_timeout() {
  if (!freeze_) co_return;
  has_expired_ = true;
  try {
    co_await run_thaw();
    log_(LogLevel::warning, "the freeze has timed out, so the file systems are thawed");
  } catch (const Error& error) {
    log_(LogLevel::error, error.message());
  }
}

asio::awaitable<std::vector<Bytes>> Freezer::run_thaw() {
  while (is_thawing_) co_await changed_.wait();
  std::vector<Bytes> thawed;
  if (!freeze_ && is_freezing_) co_return thawed;  // That freeze is undone, and will thaw the rest.

  co_await asio::this_coro::reset_cancellation_state(asio::disable_cancellation());
  timer_.reset();
  is_thawing_ = true;
  const auto undo = [&thawed, freeze = std::exchange(freeze_, nullptr)] {
    thawed = freeze ? freeze->undo() : thaw_in_reverse(list_in_freeze_order());
  };
  std::exception_ptr failure;
  try {
    co_await thawing_thread_.run_cleanup(undo);
  } catch (...) {
    failure = std::current_exception();
  }
  is_thawing_ = false;
  Log::set_files_frozen(is_frozen());
  changed_.notify();
  if (failure) std::rethrow_exception(failure);
  co_return thawed;
}

}  // namespace bellhop::agent::machine
