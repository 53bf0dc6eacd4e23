#pragma once

#include "fs/list.hpp"
#include "methods/fs.hpp"
#include "support/time.hpp"

#include <boost/asio/steady_timer.hpp>

#include <list>

namespace bellhop::agent::fs {

/// Keeps the unsent names of directory listings for a short while, from one page to the next. All
/// listings share one memory limit.
class ListingCache {
 public:
  ListingCache(const asio::any_io_executor& executor, MemoryBudget& budget);

  /// Gives the names that were kept for the page that `params` ask for. It is empty if there are
  /// none.
  PendingNames take(const methods::ListParams& params);

  /// Call it after each `take`, with the `next` of the page if there is one.
  void give_back(const Bytes& path, const std::optional<Bytes>& next, PendingNames pending_names);

 private:
  struct Kept {
    std::string path;
    std::string next;
    PendingNames pending_names;
    Time expires;
  };

  void clean_up();

  MemoryBudget room_;
  std::list<Kept> kept_;  // The oldest first.
  asio::steady_timer timer_;
};

}  // namespace bellhop::agent::fs
