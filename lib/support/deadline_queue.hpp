#pragma once

#include "support/time.hpp"

#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>

namespace bellhop {

/// The calls of one connection, in the order in which they time out.
///
/// Calls mostly share one duration, so their deadlines come in order, and a list holds those. A
/// tree holds the rest.
template <class Call>
class DeadlineQueue {
  using AutoUnlink = boost::intrusive::link_mode<boost::intrusive::auto_unlink>;
  using ListHook = boost::intrusive::list_base_hook<AutoUnlink>;
  using TreeHook = boost::intrusive::set_base_hook<AutoUnlink>;
  using Unsized = boost::intrusive::constant_time_size<false>;

 public:
  /// A call's place in the queue, which the call keeps.
  class Entry : public ListHook, public TreeHook {
    friend DeadlineQueue;
    friend bool operator<(const Entry& one, const Entry& other) { return one.time_ < other.time_; }

    Time time_;
    Call* call_ = nullptr;
  };

  void set(Entry& entry, Time deadline, Call& call) {
    remove(entry);
    entry.time_ = deadline;
    entry.call_ = &call;
    if (deadline == never) return;
    if (list_.empty() || list_.back().time_ <= deadline) {
      list_.push_back(entry);
    } else {
      tree_.insert(tree_.end(), entry);
    }
  }

  void remove(Entry& entry) {
    if (entry.ListHook::is_linked()) entry.ListHook::unlink();
    if (entry.TreeHook::is_linked()) tree_.erase(tree_.iterator_to(entry));
  }

  Time next() const {
    const Entry* entry = first();
    return entry != nullptr ? entry->time_ : never;
  }

  /// A call that is out of time, or null. It stays in the queue until it is removed.
  Call* overdue(Time now) const { return next() <= now ? first()->call_ : nullptr; }

 private:
  const Entry* first() const {
    if (tree_.empty()) return list_.empty() ? nullptr : &list_.front();
    return list_.empty() || *tree_.begin() < list_.front() ? &*tree_.begin() : &list_.front();
  }

  boost::intrusive::list<Entry, Unsized> list_;
  boost::intrusive::multiset<Entry, Unsized> tree_;
};

}  // namespace bellhop
