#include "fs/listing_cache.hpp"

#include "methods/fs.hpp"

#include <algorithm>

namespace bellhop::agent::fs {
namespace {

constexpr std::chrono::seconds backlog_life(5);
constexpr std::size_t max_cached_listings = 64;
constexpr std::size_t max_cached_bytes = 256 << 20;

}  // namespace

ListingCache::ListingCache(const asio::any_io_executor& executor, MemoryBudget& budget)
    : room_(std::min(budget.limit() / 4, max_cached_bytes), &budget), timer_(executor) {}

PendingNames ListingCache::take(const methods::ListParams& params) {
  const auto is_of_path = [&](const Kept& kept) { return params.path == kept.path; };
  if (!params.after) {
    kept_.remove_if(is_of_path);  // This listing must not go on from names older than itself.
    return PendingNames(room_);
  }
  const auto found = std::ranges::find_if(
      kept_, [&](const Kept& kept) { return is_of_path(kept) && *params.after == kept.next; });
  if (found != kept_.end()) {
    PendingNames pending_names = std::move(found->pending_names);
    kept_.erase(found);
    return pending_names;
  }
  // It may have found no room, and would then read its directory again for every page.
  for (Kept& kept : kept_) kept.pending_names.trim(room_.limit() / (kept_.size() + 1));
  return PendingNames(room_);
}

void ListingCache::give_back(const Bytes& path, const std::optional<Bytes>& next,
                             PendingNames pending_names) {
  if (!next) pending_names.clear();
  if (pending_names.size() > 0) {
    kept_.push_back(
        {path.str(), next->str(), std::move(pending_names), Clock::now() + backlog_life});
  }
  clean_up();
}

void ListingCache::clean_up() {
  while (kept_.size() > max_cached_listings ||
         (!kept_.empty() && kept_.front().expires <= Clock::now())) {
    kept_.pop_front();
  }

  timer_.cancel();
  if (kept_.empty()) return;
  timer_.expires_at(kept_.front().expires);
  timer_.async_wait([this](boost::system::error_code error) {
    if (!error) clean_up();
  });
}

}  // namespace bellhop::agent::fs
