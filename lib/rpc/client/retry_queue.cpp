#include "rpc/client/retry_queue.hpp"

#include <algorithm>

namespace bellhop::rpc {
namespace {

constexpr Duration min_retry_pause(2);
constexpr Duration max_retry_pause(100);
constexpr std::size_t max_retry_batch = 256;

}  // namespace

void RetryQueue::add(Entry entry, Time now) {
  const Queue fresh{{}, now + min_retry_pause, min_retry_pause};
  Queue& queue = queues_.try_emplace(entry.call->request().method, fresh).first->second;
  queue.was_refused = true;
  const std::uint64_t order = entry.call->tracking().first_id;
  queue.entries.emplace(order, std::move(entry));
  ++size_;
}

std::optional<RetryQueue::Entry> RetryQueue::remove(ClientCall& call) {
  const auto queue = queues_.find(call.request().method);
  if (queue == queues_.end()) return std::nullopt;
  auto node = queue->second.entries.extract(call.tracking().first_id);
  if (!node) return std::nullopt;
  --size_;
  return std::move(node.mapped());
}

RetryQueue::Call RetryQueue::take_next(const std::string& method) {
  const auto has_calls = [](const auto& each) { return !each.second.entries.empty(); };
  auto found = queues_.find(method);
  if (found == queues_.end() || !has_calls(*found))
    found = std::ranges::find_if(queues_, has_calls);
  return found == queues_.end() ? nullptr : pop(found->second);
}

Time RetryQueue::next_due() const {
  Time next = never;
  for (const auto& [method, queue] : queues_) next = std::min(next, queue.due);
  return next;
}

/// While the server refuses, one call is sent at ever longer intervals. While it accepts, twice as
/// many are sent each time.
std::vector<RetryQueue::Call> RetryQueue::take_due(Time now) {
  std::erase_if(queues_, [&](const auto& each) {
    return each.second.due <= now && each.second.entries.empty();
  });
  std::vector<Call> calls;
  for (auto& [method, queue] : queues_) {
    if (queue.due > now) continue;
    const bool was_refused = std::exchange(queue.was_refused, false);
    queue.batch = was_refused ? 1 : std::min(2 * queue.batch, max_retry_batch);
    queue.pause = was_refused ? std::min(2 * queue.pause, max_retry_pause) : min_retry_pause;
    queue.due = now + queue.pause;
    for (std::size_t count = 0; count < queue.batch && !queue.entries.empty(); ++count) {
      calls.push_back(pop(queue));
    }
  }
  return calls;
}

std::vector<RetryQueue::Call> RetryQueue::take_all() {
  std::vector<Call> calls;
  for (auto& [method, queue] : queues_) {
    while (!queue.entries.empty()) calls.push_back(pop(queue));
  }
  queues_.clear();
  return calls;
}

RetryQueue::Call RetryQueue::pop(Queue& queue) {
  --size_;
  return std::move(queue.entries.extract(queue.entries.begin()).mapped().call);
}

}  // namespace bellhop::rpc
