#include "wire/send_queue.hpp"

#include "support/framing.hpp"

#include <utility>

namespace bellhop::wire {
namespace {

constexpr std::size_t small_message_bytes = 4096;
constexpr std::size_t call_queue_bytes = 64 << 10;
constexpr std::size_t scarce_piece_bytes = 32 << 10;

/// Each is two pieces, and Asio writes at most 64 at once.
constexpr std::size_t max_batch_entries = 31;

/// Up to here a buffer is part of what a connection costs, and is not charged.
constexpr std::size_t max_buffer_to_keep = 16 << 10;

/// One-way requests share a queue, as do raw bytes, under an id that no call can have.
const Id no_call = limits::max_integer + 1;

template <class Entries>
void notify_done(Entries& entries) {
  for (auto& entry : entries) {
    if (entry.on_written) std::exchange(entry.on_written, nullptr)();
  }
}

}  // namespace

void SendQueue::push(const Envelope& envelope, const Payload& payload, std::string&& body,
                     std::function<void()>&& on_written) {
  const std::string& bytes = envelope.shared_body ? *envelope.shared_body : body;
  const auto body_header = frame_header(bytes.size(), "the body");
  const std::size_t start = small_.size();
  encode_message(envelope, payload, small_);
  if (envelope.has_body) small_.append({body_header.data(), body_header.size()});

  const Id& id = envelope.id ? *envelope.id : no_call;
  const bool is_data = envelope.type == Type::data;
  const bool is_small = small_.size() - start + bytes.size() <= small_message_bytes;
  const bool must_queue =
      envelope.type != Type::credit && !call_queues_.empty() && call_queues_.contains(id);
  if (is_small && !is_data && !must_queue && !on_written) {
    small_.append(bytes);
    charge_small_buffers();
    return;
  }

  Entry entry{std::string(small_.view().substr(start)),
              std::move(body),
              is_data,
              MemoryReservation(budget_),
              std::move(on_written),
              {},
              envelope.shared_body};
  small_.truncate(start);
  if (small_.capacity() > std::max(2 * start, max_buffer_to_keep)) small_.shrink_to_fit();
  charge_small_buffers();
  enqueue(id, std::move(entry));
}

void SendQueue::charge_small_buffers() {
  const auto cost = [](const Buffer& buffer) {
    return buffer.capacity() - std::min(buffer.capacity(), max_buffer_to_keep);
  };
  small_share_.set(cost(small_) + cost(batch_small_));
}

void SendQueue::push_piped(const Envelope& data, PipedBytes body) {
  Buffer head;
  encode_message(data, nullptr, head);
  head.append({frame_header(body.size, "the body").data(), limits::header_bytes});
  enqueue(*data.id,
          {std::string(head.view()), {}, true, MemoryReservation(budget_), {}, std::move(body)});
}

void SendQueue::push_bare(const Id& id, std::string bytes) {
  const auto header = frame_header(bytes.size(), "the frame");
  enqueue(id,
          {{header.begin(), header.end()}, std::move(bytes), true, MemoryReservation(budget_), {}});
}

void SendQueue::push_raw(std::string bytes, std::function<void()> on_written) {
  enqueue(no_call,
          {std::move(bytes), {}, false, MemoryReservation(budget_), std::move(on_written)});
}

bool SendQueue::has_room_for_raw() const { return has_room(no_call); }

void SendQueue::enqueue(const Id& id, Entry entry) {
  entry.reservation.set(sizeof entry + entry.head.capacity() + entry.body.capacity());
  if (!entry.is_data) bulk_backlog_ += entry.size();

  CallQueue& queue = call_queues_[id];
  if (queue.entries.empty()) round_robin_.push_back(id);
  queue.bytes += entry.size();
  queue.entries.push_back(std::move(entry));
}

bool SendQueue::has_room(const Id& id) const {
  if (must_wait_for_memory()) return false;
  const auto queue = call_queues_.find(id);
  return queue == call_queues_.end() || (queue->second.bytes < call_queue_bytes &&
                                         queue->second.entries.size() < max_batch_entries);
}

std::size_t SendQueue::ask_for_room(const Id& id) {
  if (has_room(id)) return is_scarce() ? std::min(scarce_piece_bytes, piece_bytes_) : piece_bytes_;
  // Not by the budget, which another thread may have changed since.
  if (!call_queues_.contains(id) && memory_waiter_ids_.insert(id).second) {
    memory_waiters_.push_back(id);
  }
  return 0;
}

std::optional<Id> SendQueue::next_waiting_for_memory() {
  if (memory_waiters_.empty() || must_wait_for_memory()) return std::nullopt;
  Id id = std::move(memory_waiters_.front());
  memory_waiters_.pop_front();
  memory_waiter_ids_.erase(id);
  return id;
}

std::span<const std::string_view> SendQueue::batch() {
  if (batch_is_sent()) fill_batch();
  return std::span(batch_).subspan(sent_);
}

void SendQueue::fill_batch() {
  batch_.clear();
  sent_ = 0;
  batch_small_.swap(small_);
  if (!batch_small_.empty()) batch_.emplace_back(batch_small_.view());

  std::size_t bytes = 0;
  while (!round_robin_.empty() && bytes < piece_bytes_ &&
         batch_entries_.size() < max_batch_entries && batch_tail_.size == 0) {
    const auto found = call_queues_.find(round_robin_.front());
    CallQueue& queue = found->second;
    batch_entries_.splice(batch_entries_.end(), queue.entries, queue.entries.begin());
    batch_calls_.push_back(found->first);

    const Entry& entry = batch_entries_.back();
    batch_.emplace_back(entry.head);
    if (!entry.bytes().empty()) batch_.emplace_back(entry.bytes());
    batch_tail_ = entry.piped_body;
    bytes += entry.size();
    queue.bytes -= entry.size();
    if (!entry.is_data) bulk_backlog_ -= entry.size();

    if (queue.entries.empty()) {
      call_queues_.erase(found);
      round_robin_.pop_front();
    } else {
      round_robin_.splice(round_robin_.end(), round_robin_, round_robin_.begin());
    }
  }
}

std::optional<std::vector<Id>> SendQueue::advance(std::size_t count) {
  while (sent_ < batch_.size() && count >= batch_[sent_].size()) count -= batch_[sent_++].size();
  if (sent_ < batch_.size()) {
    batch_[sent_].remove_prefix(count);
    return std::nullopt;
  }
  batch_tail_.size -= count;
  if (batch_tail_.size > 0) return std::nullopt;

  batch_tail_.owner.reset();
  batch_small_.truncate(0);
  if (batch_small_.capacity() > max_buffer_to_keep) batch_small_.shrink_to_fit();
  charge_small_buffers();
  notify_done(batch_entries_);
  batch_entries_.clear();
  return std::exchange(batch_calls_, {});
}

void SendQueue::clear() {
  notify_done(batch_entries_);
  for (auto& [id, queue] : call_queues_) notify_done(queue.entries);
  for (Entry& entry : batch_entries_) entry.piped_body.owner.reset();
  batch_tail_ = {};
  small_.truncate(0);
  small_share_.release();
  call_queues_.clear();
  round_robin_.clear();
  bulk_backlog_ = 0;
}

}  // namespace bellhop::wire
