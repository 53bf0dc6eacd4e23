#pragma once

#include <bellhop/interceptor.hpp>

#include <forward_list>

namespace bellhop::rpc {

/// The functions that a call's interceptors have returned.
class CallEndHooks {
 public:
  void add(OnCallEnd hook) {
    if (hook) hooks_.push_front(std::move(hook));
  }

  /// Runs each one once, the last added first.
  void run(const Error* error) {
    for (; !hooks_.empty(); hooks_.pop_front()) {
      try {
        hooks_.front()(error);
      } catch (...) {  // NOLINT(*-empty-catch): the call has ended, so nothing is left to fail.
      }
    }
  }

 private:
  std::forward_list<OnCallEnd> hooks_;
};

}  // namespace bellhop::rpc
