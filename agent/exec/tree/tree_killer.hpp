#pragma once

#include "os/spare_descriptors.hpp"
#include "runtime/process_list.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/any_io_executor.hpp>

#include <sys/types.h>

#include <unordered_set>

namespace bellhop::agent::exec {

/// Those of `processes` that are in the session of one of `leaders`, or descend from one that is.
/// `known` are members that were found earlier: their descendants are given, and they are not.
std::vector<ProcessInfo> tree_members(const std::unordered_set<pid_t>& leaders,
                                      const std::vector<ProcessInfo>& processes,
                                      std::unordered_set<pid_t> known = {});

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
