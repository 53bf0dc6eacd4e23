#pragma once

#include "wire/message.hpp"

#include <bellhop/memory_budget.hpp>
#include <bellhop/piped_bytes.hpp>

#include <functional>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace bellhop::wire {

/// The output that a connection has yet to write, and the order to write it in.
///
/// Small messages are encoded straight into one buffer, which leads every batch. Bulk (large
/// messages and stream data) waits in a queue for each call. Those queues are served round-robin,
/// so a ping never waits behind a whole download.
class SendQueue {
 public:
  /// What waits here is charged to `budget`, which may be null. While that is scarce, the streams
  /// share one small piece at a time.
  explicit SendQueue(MemoryBudget* budget) : budget_(budget), small_share_(budget) {}

  /// Sets the size of the pieces that streams are cut into, and of a batch. So it is the most that
  /// a small message can find ahead of it here, give or take one frame.
  void set_piece_bytes(std::size_t bytes) { piece_bytes_ = bytes; }

  /// Queues a message, with `body` if the envelope announces one. Only `credit` overtakes what its
  /// call has already queued. Throws as `encode_message` does, and then nothing is queued and
  /// `body` is untouched.
  ///
  /// `on_written` is called once the message is written, or at `clear`.
  void push(const Envelope& envelope, const Payload& payload, std::string&& body = {},
            std::function<void()>&& on_written = {});

  /// Queues a `data` message whose body waits in a pipe.
  void push_piped(const Envelope& data, PipedBytes body);

  /// Queues a frame of a bare stream, which has no message before it.
  void push_bare(const Id& id, std::string bytes);

  /// Queues bytes as they are. They keep their order, and `has_room_for_raw` is their only bound.
  void push_raw(std::string bytes, std::function<void()> on_written);
  bool has_room_for_raw() const;

  /// Whether a call may queue more bulk.
  bool has_room(const Id& id) const;

  /// How much `data` a stream may queue now. If none, `advance` or `next_waiting_for_memory` will
  /// name it.
  std::size_t ask_for_room(const Id& id);

  /// The stream that has waited longest for memory, if it may go on now.
  std::optional<Id> next_waiting_for_memory();

  bool empty() const { return small_.empty() && round_robin_.empty() && batch_is_sent(); }

  bool has_bulk() const { return !round_robin_.empty(); }

  /// Bytes that wait in the buffer of small messages.
  std::size_t small_backlog() const { return small_.size(); }

  /// Bytes that wait in the calls' queues, apart from `data`, which credit and `has_room` already
  /// bound.
  std::size_t bulk_backlog() const { return bulk_backlog_; }

  /// What to write next, in one call. It stays valid until `advance`, whatever is pushed meanwhile.
  std::span<const std::string_view> batch();

  /// The end of the batch, which is due once `batch` gives no more. Mostly its size is 0.
  const PipedBytes& batch_tail() const { return batch_tail_; }

  /// Notes that `count` bytes of the batch were written. At its end, gives the calls that had bulk
  /// in it.
  std::optional<std::vector<Id>> advance(std::size_t count);

  /// Drops all that is not in the batch, which a write may still be reading.
  void clear();

 private:
  struct Entry {
    std::string head;
    std::string body;
    bool is_data;
    MemoryReservation reservation;
    std::function<void()> on_written;
    PipedBytes piped_body = {};
    std::shared_ptr<const std::string> shared_body = {};

    std::string_view bytes() const { return shared_body ? *shared_body : body; }
    std::size_t size() const { return head.size() + bytes().size() + piped_body.size; }
  };

  struct CallQueue {
    std::list<Entry> entries;
    std::size_t bytes = 0;
  };

  bool is_scarce() const { return budget_ != nullptr && budget_->is_scarce(); }
  bool must_wait_for_memory() const {
    return is_scarce() && (has_bulk() || !batch_entries_.empty());
  }
  bool batch_is_sent() const { return sent_ == batch_.size() && batch_tail_.size == 0; }
  void charge_small_buffers();
  void enqueue(const Id& id, Entry entry);
  void fill_batch();

  MemoryBudget* budget_;
  std::size_t piece_bytes_ = limits::max_data_bytes;

  Buffer small_;
  std::unordered_map<Id, CallQueue> call_queues_;
  std::list<Id> round_robin_;
  std::size_t bulk_backlog_ = 0;
  MemoryReservation small_share_;
  std::list<Id> memory_waiters_;
  std::unordered_set<Id> memory_waiter_ids_;

  Buffer batch_small_;
  std::list<Entry> batch_entries_;
  std::vector<Id> batch_calls_;
  std::vector<std::string_view> batch_;
  PipedBytes batch_tail_;
  std::size_t sent_ = 0;  // How many pieces of the batch are written.
};

}  // namespace bellhop::wire
