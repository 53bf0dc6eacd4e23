#pragma once

#include "rpc/client/client_call.hpp"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bellhop::rpc {

/// The calls that a busy server refused, while they wait to be sent again.
///
/// One goes whenever another call of the connection ends, and the rest on a timer, since other
/// connections free places too. Each method has its own queue, oldest first, so that calls which
/// wait for one limit do not hold up those that wait for another.
class RetryQueue {
 public:
  using Call = std::shared_ptr<ClientCall>;

  struct Entry {
    Call call;
    Error refusal;
  };

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }

  void add(Entry entry, Time now);

  /// Gives nothing if the call is not here.
  std::optional<Entry> remove(ClientCall& call);

  /// The call to send now that one of `method` has ended, or null.
  Call take_next(const std::string& method);

  Time next_due() const;
  std::vector<Call> take_due(Time now);
  std::vector<Call> take_all();

 private:
  struct Queue {
    std::map<std::uint64_t, Entry> entries;  // By the id of the first attempt.
    Time due;
    Duration pause{};
    std::size_t batch = 1;
    bool was_refused = false;  // Since it was last due.
  };

  Call pop(Queue& queue);

  std::map<std::string, Queue> queues_;
  std::size_t size_ = 0;
};

}  // namespace bellhop::rpc
