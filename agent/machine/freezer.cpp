#include "machine/freezer.hpp"

#include "os/posix.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/range/adaptor/reversed.hpp>

#include <mutex>

namespace bellhop::agent::machine {
namespace {

constexpr std::chrono::seconds interrupt_interval(1);

/// Takes them in the order of freezing.
ThawReport thaw_in_reverse(const std::vector<DiskFileSystem>& systems) {
  ThawReport report;
  std::optional<Error> failure;
  for (const DiskFileSystem& system : boost::adaptors::reverse(systems)) {
    if (!system.top) continue;
    if (thaw_file_system(system.top)) {
      report.thawed.emplace_back(system.path);
    } else if (errno == EINVAL) {  // Which means that it is not frozen.
      report.ended_early = true;
    } else {
      failure = Error::from_errno(errno, "thaw " + system.path);
    }
  }
  if (failure) throw Error(*failure);
  return report;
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
      if (!begin(system)) break;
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

  ThawReport undo() {
    std::unique_lock lock(mutex_);
    is_undone_ = true;
    const std::vector<DiskFileSystem> frozen = std::exchange(frozen_, {});
    lock.unlock();
    return thaw_in_reverse(frozen);
  }

  /// The path of the file system that it is freezing. A thaw of that one would wait for its sync.
  std::string current_path() {
    const std::scoped_lock lock(mutex_);
    return current_path_;
  }

 private:
  /// Gives false if the freeze has been undone.
  bool begin(const DiskFileSystem& system) {
    const std::scoped_lock lock(mutex_);
    if (!is_undone_) current_path_ = system.path;
    return !is_undone_;
  }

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
  std::string current_path_;
  bool is_undone_ = false;
};

asio::awaitable<FreezeReport> Freezer::freeze(Duration timeout) {
  const auto is_ending = [this] { return is_thawing_ || (freezing_ && !freeze_); };
  // The thread starts now, since at the timeout there may be no memory for one.
  const auto nothing = [] {};
  if (!is_ending()) co_await thawing_thread_.run(nothing);
  if (is_ending()) throw Error(Errc::busy, "the last freeze has yet to end").with_retry();
  timeout_ = timeout;
  start_timer();
  if (!freeze_) {
    if (expiry_was_reported_) has_expired_ = false;
    freeze_ = std::make_shared<Freeze>();
    failure_ = nullptr;
    freezing_ = freeze_;
    interrupt_commands_soon();
    Log::set_files_frozen(true);
    asio::co_spawn(executor_, run_freeze(freeze_), asio::detached);
  }

  const std::shared_ptr<Freeze> attempt = freeze_;
  while ((freezing_ && freeze_ == attempt) || (failure_ && is_thawing_)) co_await changed_.wait();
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
  freezing_.reset();
  interrupt_timer_.reset();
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
  ThawReport report = co_await run_thaw();
  expiry_was_reported_ = true;
  if (has_expired_) report.ended_early = true;
  co_return report;
}

asio::awaitable<void> Freezer::thaw_if_frozen() {
  if (is_frozen()) co_await run_thaw();
}

asio::awaitable<void> Freezer::thaw_clone() {
  has_expired_ = false;
  co_await run_thaw();
}

/// The kernel's freeze waits for each write that is under way, holds all new writes meanwhile, and
/// cannot be cancelled. A `splice` from an empty pipe is such a write for as long as the pipe stays
/// empty. Once interrupted, it starts again and waits for the thaw like any other write.
void Freezer::interrupt_commands_soon() {
  clock_.set(interrupt_timer_.emplace(), interrupt_interval, [this] {
    interrupt_commands_();
    interrupt_commands_soon();
  });
}

void Freezer::start_timer() {
  clock_.set(timer_.emplace(), timeout_,
             [this] { asio::co_spawn(executor_, thaw_at_timeout(), asio::detached); });
}

asio::awaitable<void> Freezer::thaw_at_timeout() {
  if (!freeze_) co_return;
  if (!freezing_) {  // Otherwise the call itself fails, and nobody copies a disk.
    has_expired_ = true;
    expiry_was_reported_ = false;
  }
  try {
    co_await run_thaw();
    log_(LogLevel::warning, freezing_
                                ? fmt::format("the freeze has timed out while it waits for {}",
                                              freezing_->current_path())
                                : "the freeze has timed out, so the file systems are thawed");
  } catch (const Error& error) {
    log_(LogLevel::error, error.message());
  }
}

asio::awaitable<ThawReport> Freezer::run_thaw() {
  while (is_thawing_) co_await changed_.wait();
  ThawReport report;
  co_await asio::this_coro::reset_cancellation_state(asio::disable_cancellation());
  timer_.reset();
  is_thawing_ = true;
  const auto undo = [&report, freeze = std::exchange(freeze_, nullptr), freezing = freezing_] {
    if (freeze) {
      report = freeze->undo();
      return;
    }
    std::vector<DiskFileSystem> systems = list_in_freeze_order();
    const std::string stuck = freezing ? freezing->current_path() : "";  // Its thread will thaw it.
    std::erase_if(systems, [&](const DiskFileSystem& system) { return system.path == stuck; });
    report = thaw_in_reverse(systems);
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
  co_return report;
}

}  // namespace bellhop::agent::machine
