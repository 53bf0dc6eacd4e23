#pragma once

#include "library/fs/pager.hpp"
#include "library/tree/path_patterns.hpp"

#include <bellhop/transfer.hpp>

#include <deque>

namespace bellhop::tree {

/// Lists a tree in the guest, depth first and a page at a time, so that it holds at most one page
/// for each level.
class TreeWalker {
 public:
  TreeWalker(Client agent, std::string top, const ListTreeOptions& options);

  bool is_done() const { return levels_.empty(); }

  /// Makes one call, and gives what follows from that, which may be nothing.
  asio::awaitable<TreeListing> next(CallOptions options);

 private:
  /// A directory that is being listed.
  struct Level {
    std::string path;  // From the top.
    Pager pager;
    std::deque<DirEntry> entries = {};
  };

  void enter(const std::string& path);
  void take_entries(TreeListing& listing);

  Client agent_;
  std::string top_;
  std::string top_name_;
  ListTreeOptions options_;
  PathPatterns globs_;
  std::deque<Level> levels_;
  std::size_t held_bytes_ = 0;
  std::size_t pages_ = 0;
};

}  // namespace bellhop::tree
