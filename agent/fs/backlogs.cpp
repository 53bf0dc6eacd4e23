#include "fs/backlogs.hpp"

#include "methods/fs.hpp"

#include <algorithm>

namespace bellhop::agent::fs {
namespace {

constexpr std::chrono::seconds backlog_life(5);
constexpr std::size_t most_backlogs = 64;
constexpr std::size_t most_backlog_bytes = 256 << 20;

}  // namespace

Backlogs::Backlogs(const asio::any_io_executor& executor, wire::Budget& budget)
    : room_(std::min(budget.limit() / 4, most_backlog_bytes), &budget), timer_(executor) {}

Backlog Backlogs::take(const methods::ListParams& params) {
  const auto is_of_path = [&](const Kept& kept) { return params.path == kept.path; };
  if (!params.after) {
    kept_.remove_if(is_of_path);  // This listing must not go on from names older than itself.
    return Backlog(room_);
  }
  const auto found = std::ranges::find_if(
      kept_, [&](const Kept& kept) { return is_of_path(kept) && *params.after == kept.next; });
  if (found != kept_.end()) {
    Backlog backlog = std::move(found->backlog);
    kept_.erase(found);
    return backlog;
  }
  // It may have found no room, and would then read its directory again for every page.
  for (Kept& kept : kept_) kept.backlog.trim(room_.limit() / (kept_.size() + 1));
  return Backlog(room_);
}

void Backlogs::give_back(const Bytes& path, const std::optional<Bytes>& next, Backlog backlog) {
  if (!next) backlog.clear();
  if (backlog.size() > 0) {
    kept_.push_back({path.str(), next->str(), std::move(backlog), Clock::now() + backlog_life});
  }
  tidy();
}

void Backlogs::tidy() {
  while (kept_.size() > most_backlogs ||
         (!kept_.empty() && kept_.front().expires <= Clock::now())) {
    kept_.pop_front();
  }

  timer_.cancel();
  if (kept_.empty()) return;
  timer_.expires_at(kept_.front().expires);
  timer_.async_wait([this](boost::system::error_code error) {
    if (!error) tidy();
  });
}

}  // namespace bellhop::agent::fs
