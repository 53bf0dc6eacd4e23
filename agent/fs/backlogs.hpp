#pragma once

#include "fs/list.hpp"
#include "methods/fs.hpp"
#include "support/time.hpp"

#include <boost/asio/steady_timer.hpp>

#include <list>

namespace bellhop::agent::fs {

/// Keeps listings' backlogs from one page to the next, for a short while. All of them, kept or in
/// use, share one bound.
class Backlogs {
 public:
  Backlogs(const asio::any_io_executor& executor, wire::Budget& budget);

  /// Empty, unless these params ask for the page after one whose backlog was kept.
  Backlog take(const methods::ListParams& params);

  /// Call it after each `take`, with the `next` of the page if there is one.
  void give_back(const Bytes& path, const std::optional<Bytes>& next, Backlog backlog);

 private:
  struct Kept {
    std::string path;
    std::string next;
    Backlog backlog;
    Time expires;
  };

  void tidy();

  wire::Budget room_;
  std::list<Kept> kept_;  // The oldest first.
  asio::steady_timer timer_;
};

}  // namespace bellhop::agent::fs
