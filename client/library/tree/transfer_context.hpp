#pragma once

#include "library/tree/copy_rules.hpp"
#include "library/tree/guest_tree.hpp"
#include "library/tree/host_tree.hpp"
#include "library/tree/manifest.hpp"
#include "library/tree/task_pool.hpp"
#include "os/workers.hpp"

namespace bellhop::tree {

/// The paths of a transfer, as the caller gave them.
struct Operands {
  std::vector<std::string> sources;
  std::string destination;
};

/// How many steps are in flight. Each may hold small files, a window or a page in memory.
inline constexpr std::size_t small_steps_at_once = 96;
inline constexpr std::size_t batches_at_once = 8;
inline constexpr std::size_t streams_at_once = 4;
inline constexpr std::size_t listings_at_once = 8;

/// What all the steps of one transfer share. Use it on the transfer's thread.
class TransferContext {
 public:
  using OnProgress = std::function<void(const TransferProgress&)>;
  using Step = std::function<asio::awaitable<void>(Item& item)>;

  TransferContext(Direction direction, const Agent& agent, Operands operands,
                  const TransferOptions& options);

  const Operands& operands() const { return operands_; }
  const detail::TransferValues& options() const { return options_; }
  const CopyRules& rules() const { return rules_; }
  bool is_pull() const { return rules_.direction() == Direction::pull; }

  Manifest& manifest() { return manifest_; }
  TaskPool& tasks() { return tasks_; }
  Workers& writers() { return writers_; }
  HostTree& host() { return host_; }
  GuestTree& guest() { return guest_; }
  FileTree& source();
  FileTree& destination();

  /// `listener` hears of progress now and then.
  void on_progress(OnProgress listener) { on_progress_ = std::move(listener); }

  /// Runs `step` for each item that has not been skipped, `width` at a time.
  void for_each(const Items& items, std::size_t width, const Step& step);

  /// Call it whenever the transfer has come further. It throws if the transfer is to end.
  void note_progress();

  /// The same for work on the host that a reset may make necessary again, and so is no progress.
  void note_work();

  /// For a directory that was found in the destination: leaves it the bits of its `old_mode` that
  /// it is to keep, and reports if those differ from the source's.
  void keep_old_mode(Item& directory);

  /// Whether a step that reads the source failed because it cannot read that one entry.
  bool is_unreadable(const Error& error) const;

 private:
  Operands operands_;
  detail::TransferValues options_;
  CopyRules rules_;
  Manifest manifest_;
  TaskPool tasks_;
  Workers writers_{"a pull's files", 3};
  HostTree host_;
  GuestTree guest_;
  OnProgress on_progress_;
  Time next_progress_;
};

}  // namespace bellhop::tree
