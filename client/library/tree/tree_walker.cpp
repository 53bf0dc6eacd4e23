#include "library/tree/tree_walker.hpp"

#include "library/reject.hpp"
#include "library/shared_deadline.hpp"
#include "library/tree/file_tree.hpp"
#include "os/directory.hpp"

#include <bellhop/agent.hpp>

#include <fmt/format.h>

#include <climits>

namespace bellhop::tree {
namespace {

/// A guest could otherwise list for ever what no glob matches.
constexpr std::size_t max_tree_pages = 1'000'000;

void check_tree_size(std::size_t bytes, const ListTreeOptions& options, const std::string& top) {
  if (bytes <= options.values().max_bytes) return;
  reject(Errc::too_large, fmt::format("the listing of {} would take over {} bytes; "
                                      "ListTreeOptions::max_bytes raises that",
                                      top, options.values().max_bytes));
}

asio::awaitable<TreeListing> list_whole_tree(Client agent, std::string top,
                                             ListTreeOptions options) {
  const SharedDeadline deadline(options.common().deadline);
  TreeListing all;
  std::size_t bytes = 0;
  for (TreeWalker walker(std::move(agent), top, options); !walker.is_done();) {
    TreeListing part = co_await walker.next(deadline.next_call());
    for (DirEntry& entry : part.entries) {
      bytes += memory_of_entry(entry);
      all.entries.push_back(std::move(entry));
    }
    for (Skipped& skipped : part.skipped) {
      bytes += sizeof skipped + skipped.path.size() + skipped.message.value_or("").size();
      all.skipped.push_back(std::move(skipped));
    }
    check_tree_size(bytes, options, top);
  }
  co_return all;
}

}  // namespace

TreeWalker::TreeWalker(Client agent, std::string top, const ListTreeOptions& options)
    : agent_(std::move(agent)),
      top_(std::move(top)),
      top_name_(split_path(top_).name),
      options_(options) {
  for (const std::string& glob : options.values().globs) globs_.add_glob(glob);
  if (options.values().depth == 0) {
    throw Error(Errc::invalid_params, "a depth is 1 or more").with_field("depth");
  }
  enter("");
}

void TreeWalker::enter(const std::string& path) {
  levels_.push_back({path, Pager(agent_, join_path(top_, path), options_.common().user)});
}

asio::awaitable<TreeListing> TreeWalker::next(CallOptions options) {
  if (++pages_ > max_tree_pages) {
    reject(Errc::too_large, fmt::format("{} has over {} directories", top_, max_tree_pages));
  }
  TreeListing listing;
  Level& level = levels_.back();
  try {
    std::vector<methods::ListEntry> page = co_await level.pager.next(std::move(options));
    for (DirEntry& entry : page) {
      held_bytes_ += memory_of_entry(entry);
      level.entries.push_back(std::move(entry));
    }
  } catch (const Error& error) {
    if (levels_.size() == 1 || !is_about_one_entry(error)) throw;
    listing.skipped.push_back(
        {join_path(top_, level.path), SkipReason::unreadable, error.message()});
    levels_.pop_back();
  }
  check_tree_size(held_bytes_, options_, top_);
  take_entries(listing);
  co_return listing;
}

/// Goes on until the next page is needed.
void TreeWalker::take_entries(TreeListing& listing) {
  const detail::ListTreeValues& wanted = options_.values();
  while (!levels_.empty()) {
    Level& level = levels_.back();
    if (level.entries.empty()) {
      if (!level.pager.is_done()) return;
      levels_.pop_back();
      continue;
    }
    DirEntry entry = std::move(level.entries.front());
    level.entries.pop_front();
    held_bytes_ -= memory_of_entry(entry);
    if (wanted.skips_hidden && entry.name.str().starts_with('.')) continue;

    const std::string path = join_path(level.path, entry.name);
    if (top_.size() + path.size() + 1 >= PATH_MAX) {
      reject(Errc::too_large,
             fmt::format("{} is too deep: a path in it is over {} bytes", top_, PATH_MAX - 1));
    }
    const bool is_directory = entry.type == FileType::dir;
    entry.name = path;
    if (wanted.globs.empty() || globs_.match(top_name_, path, is_directory)) {
      listing.entries.push_back(std::move(entry));
    }
    if (is_directory && levels_.size() < wanted.depth) enter(path);
  }
}

}  // namespace bellhop::tree

namespace bellhop {

asio::awaitable<TreeListing> Agent::list_tree(Bytes path, const ListTreeOptions& options) const {
  return tree::list_whole_tree(*this, std::move(path).str(), options);
}

}  // namespace bellhop
