#pragma once

#include "support/time.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include <sys/resource.h>
#include <sys/types.h>

#include <functional>
#include <unordered_map>

namespace bellhop::agent {

/// How a child process ended.
struct Exit {
  int status = 0;  ///< As `wait` gives it.
  rusage usage{};
  Time when;
};

/// Reaps every child process, and as PID 1 every orphan, and tells whoever watches that pid. It is
/// the only caller of `wait`, since a second one would take statuses from it.
class Reaper {
 public:
  using OnExit = std::function<void(const Exit& exit)>;

  /// Held while a child is being started on another thread. The child can be gone before its pid is
  /// known here, so statuses that nobody watches for are kept meanwhile.
  class PendingSpawn {
   public:
    explicit PendingSpawn(Reaper& reaper);
    PendingSpawn(const PendingSpawn&) = delete;
    PendingSpawn& operator=(const PendingSpawn&) = delete;
    ~PendingSpawn();

    /// Calls `on_exit` when the child has exited, which may be at once.
    void watch(pid_t pid, OnExit on_exit);

   private:
    Reaper& reaper_;
    Time since_;
  };

  /// Children that have already exited stay unreaped until `collect`, so that they can be watched.
  explicit Reaper(const asio::any_io_executor& executor);

  /// Calls `on_exit` when this child, which is not yet reaped, has exited.
  void watch(pid_t pid, OnExit on_exit) { watched_.insert_or_assign(pid, std::move(on_exit)); }

  /// Reaps whatever has exited, without waiting for its signal to be delivered.
  void collect();

  /// Returns once `condition` holds, which is asked after each exit, or else at `limit`. For one
  /// caller at a time.
  asio::awaitable<void> wait_until(std::function<bool()> condition, Time limit);

  /// Has `wait_until` ask again now.
  void recheck() { next_exit_.cancel(); }

  // These take no status.
  static bool has_children();
  static bool is_stopped(pid_t child);

 private:
  void wait();

  asio::signal_set signals_;
  asio::steady_timer next_exit_;
  std::unordered_map<pid_t, OnExit> watched_;
  std::unordered_map<pid_t, Exit> unclaimed_;
  std::size_t pending_spawns_ = 0;
};

}  // namespace bellhop::agent
