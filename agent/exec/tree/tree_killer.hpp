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

  /// From now on nothing is killed, because the machine is shutting down.
  void disable() { armed_ = false; }
  bool is_enabled() const { return armed_; }

  /// Kills, now, every tree that is waiting for it.
  void sweep();

  /// Spare descriptors for work on a tree. Killing a tree must not fail for lack of a descriptor,
  /// since that is what frees them.
  SpareDescriptors& spares() { return spares_; }

 private:
  asio::any_io_executor executor_;
  std::unordered_set<pid_t> leaders_;
  SpareDescriptors spares_{3};
  bool armed_ = true;
};

}  // namespace bellhop::agent::exec
