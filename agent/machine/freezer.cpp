#include "machine/freezer.hpp"

#include "os/posix.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/range/adaptor/reversed.hpp>

#include <mutex>

namespace bellhop::agent::machine {
namespace {

/// Takes them in the order of freezing, and gives the paths of those that were frozen.
std::vector<Bytes> thaw_in_reverse(const std::vector<DiskFileSystem>& systems) {
  std::vector<Bytes> thawed;
  std::optional<Error> failure;
  for (const DiskFileSystem& system : boost::adaptors::reverse(systems)) {
    if (!system.top) continue;
    if (thaw_file_system(system.top)) {
      thawed.emplace_back(system.path);
    } else if (errno != EINVAL) {  // Which means that it is not frozen.
      failure = Error::from_errno(errno, "thaw " + system.path);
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
  if (is_thawing_ || (is_freezing_ && !freeze_)) {
    throw Error(Errc::busy, "the last freeze has yet to end").with_retry();
  }
  timeout_ = timeout;
  start_timer();
  if (!freeze_) {
    if (expiry_was_reported_) has_expired_ = false;
    freeze_ = std::make_shared<Freeze>();
    failure_ = nullptr;
    is_freezing_ = true;
    Log::set_files_frozen(true);
    asio::co_spawn(executor_, run_freeze(freeze_), asio::detached);
  }

  const std::shared_ptr<Freeze> attempt = freeze_;
  while ((is_freezing_ && freeze_ == attempt) || (failure_ && is_thawing_))
    co_await changed_.wait();
  if (freeze_ == attempt) co_return report_;
  if (failure_) std::rethrow_exception(failure_);
  throw Error(Errc::timeout, "the timeout or a thaw came before the file systems had frozen");
}

asio::awaitable<void> Freezer::run_freeze(std::shared_ptr<Freeze> attempt) {
  try {
    const auto run = [attempt] { return attempt->run(); };
    report_ = co_await freezing_thread_.run(run);
  } catch (...) {
    failure_ = std::current_exception();
  }
  is_freezing_ = false;
  changed_.notify();
  if (freeze_ != attempt) {
    Log::set_files_frozen(is_frozen());
  } else if (failure_) {
    co_await run_thaw();
  } else {
    start_timer();  // The caller is to have all of the timeout, however long the sync took.
  }
}

asio::awaitable<ThawReport> Freezer::thaw() {
  std::vector<Bytes> thawed = co_await run_thaw();
  expiry_was_reported_ = true;
  ThawReport report{std::move(thawed), has_expired_};
  co_return report;
}

asio::awaitable<void> Freezer::thaw_if_frozen() {
  if (is_frozen()) co_await run_thaw();
}

asio::awaitable<void> Freezer::thaw_clone() {
  has_expired_ = false;
  co_await run_thaw();
}

void Freezer::start_timer() {
  clock_.set(timer_.emplace(), timeout_,
             [this] { asio::co_spawn(executor_, thaw_at_timeout(), asio::detached); });
}

asio::awaitable<void> Freezer::thaw_at_timeout() {
  if (!freeze_) co_return;
  if (!is_freezing_) {  // Otherwise the call itself fails, and nobody copies a disk.
    has_expired_ = true;
    expiry_was_reported_ = false;
  }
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
  co_await asio::this_coro::reset_cancellation_state(asio::disable_cancellation());
  timer_.reset();
  is_thawing_ = true;
  const auto undo = [&thawed, freeze = std::exchange(freeze_, nullptr)] {
    thawed = freeze ? freeze->undo() : thaw_in_reverse(list_in_freeze_order());
  };
  changed_.notify();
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
