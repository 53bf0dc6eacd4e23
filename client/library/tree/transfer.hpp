#pragma once

#include "library/tree/planner.hpp"

namespace bellhop::tree {

/// A push or a pull: it makes a plan, and carries that out. It blocks on the host's files, so it
/// runs on its own thread.
class Transfer {
 public:
  Transfer(Direction direction, const Agent& agent, Operands operands,
           const TransferOptions& options)
      : context_(direction, agent, std::move(operands), options) {}

  /// `on_progress` hears of progress now and then, and at the end.
  TransferReport run(const TransferContext::OnProgress& on_progress);

  /// Any thread may call it.
  void abort() { context_.tasks().abort(); }

 private:
  using Step = asio::awaitable<void> (Transfer::*)(Item&);

  void carry_out();
  void describe_changes();
  void check_sources();
  void copy_small_files();
  asio::awaitable<void> copy_batch(const Items& files);
  void remove(const Levels& levels, Step step);

  void for_each(const Items& items, Step step, std::size_t width = small_steps_at_once);
  void top_down(const Levels& levels, Step step);
  void bottom_up(const Levels& levels, Step step);

  // The steps, each for one item.
  asio::awaitable<void> check_source(Item& file);
  asio::awaitable<void> allow_changes_inside(Item& directory);
  asio::awaitable<void> make_directory(Item& directory);
  asio::awaitable<void> copy(Item& item);
  asio::awaitable<void> copy_or_set_metadata(Item& item);
  asio::awaitable<void> make_hard_link(Item& link);
  asio::awaitable<void> remove_or_fail(Item& extra);
  asio::awaitable<void> remove_or_report(Item& extra);
  asio::awaitable<void> finish_directory(Item& directory);

  asio::awaitable<void> set_metadata(const Item& item);
  asio::awaitable<void> try_to_set_mode(const Item& directory, std::uint32_t mode);
  bool skips_with_first_name(Item& link);

  TransferContext context_;
  Placement placement_;
  Plan plan_;
};

}  // namespace bellhop::tree
