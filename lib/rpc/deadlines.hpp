#pragma once

#include "support/time.hpp"

#include <map>
#include <optional>

namespace bellhop::rpc {

/// The calls of one connection, in the order in which they time out.
template <class Call>
class Deadlines {
  using Queue = std::multimap<Time, Call*>;

 public:
  /// A call's place in the queue, which the call keeps.
  using Entry = std::optional<typename Queue::iterator>;

  void set(Entry& entry, Time deadline, Call& call) {
    remove(entry);
    // Calls mostly share one duration, so the newest mostly belongs at the end.
    if (deadline != never) entry = queue_.emplace_hint(queue_.end(), deadline, &call);
  }

  void remove(Entry& entry) {
    if (entry) queue_.erase(*entry);
    entry.reset();
  }

  Time next() const { return queue_.empty() ? never : queue_.begin()->first; }

  /// A call that is out of time, or null. It stays in the queue until it is removed.
  Call* overdue(Time now) const { return next() <= now ? queue_.begin()->second : nullptr; }

 private:
  Queue queue_;
};

}  // namespace bellhop::rpc
