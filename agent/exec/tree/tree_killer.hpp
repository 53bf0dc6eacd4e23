#pragma once

#include "os/spare_descriptors.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/any_io_executor.hpp>

#include <sys/types.h>

#include <unordered_set>

namespace bellhop::agent::exec {

/// Kills a command with its session and all their descendants. A process that has left both the
/// session and the family tree survives.
class TreeKiller {
 public:
  explicit TreeKiller(asio::any_io_executor executor) : executor_(std::move(executor)) {}

  /// Stops the leader's process group now, and kills the tree shortly. Finding a tree means reading
  /// all of /proc, so the commands of a lost connection share one sweep.
  void kill(pid_t leader);

  /// Sends any signal to each member, now.
  static void signal(pid_t leader, int number);

  /// Tells those who ask that nothing is to be killed any more.
  void disable() { armed_ = false; }
  bool is_enabled() const { return armed_; }

  /// Kills, now, every tree that is waiting for it.
  void sweep();

  /// For any work on a tree, which must not fail for want of a descriptor: it is how they come
  /// back.
  SpareDescriptors& spares() { return spares_; }

 private:
  asio::any_io_executor executor_;
  std::unordered_set<pid_t> leaders_;
  SpareDescriptors spares_{3};
  bool armed_ = true;
};

}  // namespace bellhop::agent::exec
