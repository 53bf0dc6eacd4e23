#pragma once

#include "support/time.hpp"

#include <boost/intrusive/set.hpp>

namespace bellhop {

/// The calls of one connection, in the order in which they time out.
template <class Call>
class DeadlineQueue {
 public:
  /// A call's place in the queue, which the call keeps.
  class Entry : public boost::intrusive::set_base_hook<
                    boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    friend DeadlineQueue;
    friend bool operator<(const Entry& one, const Entry& other) { return one.time_ < other.time_; }

    Time time_;
    Call* call_ = nullptr;
  };

  void set(Entry& entry, Time deadline, Call& call) {
    remove(entry);
    entry.time_ = deadline;
    entry.call_ = &call;
    // Calls mostly share one duration, so the newest mostly belongs at the end.
    if (deadline != never) queue_.insert(queue_.end(), entry);
  }

  void remove(Entry& entry) {
    if (entry.is_linked()) queue_.erase(queue_.iterator_to(entry));
  }

  Time next() const { return queue_.empty() ? never : queue_.begin()->time_; }

  /// A call that is out of time, or null. It stays in the queue until it is removed.
  Call* overdue(Time now) const { return next() <= now ? queue_.begin()->call_ : nullptr; }

 private:
  boost::intrusive::multiset<Entry, boost::intrusive::constant_time_size<false>> queue_;
};

}  // namespace bellhop
