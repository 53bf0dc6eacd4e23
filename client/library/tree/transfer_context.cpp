#include "library/tree/transfer_context.hpp"

#include <fmt/format.h>

namespace bellhop::tree {
namespace {

constexpr std::chrono::milliseconds progress_interval(100);
constexpr std::uint64_t default_max_bytes = std::uint64_t{64} << 30U;

/// The guest chooses what a pull brings, so that has limits by default.
detail::TransferValues with_default_limits(Direction direction, detail::TransferValues options) {
  if (direction == Direction::pull) {
    options.max_bytes = options.max_bytes.value_or(default_max_bytes);
    options.max_entries = options.max_entries.value_or(default_max_entries);
  }
  return options;
}

}  // namespace

TransferContext::TransferContext(Direction direction, const Agent& agent, Operands operands,
                                 const TransferOptions& options)
    : operands_(std::move(operands)),
      options_(with_default_limits(direction, options.values())),
      rules_(direction, options_),
      manifest_(operands_.sources.size() == 1 ? operands_.sources.front() : "what is to be copied",
                operands_.destination, options_),
      tasks_(options_.patience, agent),
      host_(is_pull() ? Role::destination : Role::source, rules_.xattr_set()),
      guest_(is_pull() ? Role::source : Role::destination, rules_.xattr_set(), agent,
             options.common(), tasks_) {}

FileTree& TransferContext::source() {
  if (is_pull()) return guest_;
  return host_;
}

FileTree& TransferContext::destination() {
  if (is_pull()) return host_;
  return guest_;
}

void TransferContext::for_each(const Items& items, std::size_t width, const Step& step) {
  tasks_.run(items.size(), width, [&](std::size_t index) -> asio::awaitable<void> {
    if (items[index]->is_skipped) co_return;
    co_await step(*items[index]);
    note_progress();
  });
}

void TransferContext::note_progress() {
  guest_.note_progress();
  note_work();
}

void TransferContext::note_work() {
  tasks_.throw_if_cancelled();
  tasks_.note_activity();
  if (guest_.deadline().has_run_out()) throw Error(Errc::timeout, "the transfer ran out of time");
  if (const Time now = Clock::now(); now >= next_progress_) {
    next_progress_ = now + progress_interval;
    on_progress_(manifest_.progress());
  }
}

void TransferContext::keep_old_mode(Item& directory) {
  const std::uint32_t wanted = std::exchange(directory.mode, rules_.mode_over_old(directory));
  if (wanted == directory.mode || directory.is_merged_top()) return;
  manifest_.note_not_kept(
      directory, {fmt::format("its mode is {:o}, but the directory that was there is left at {:o}",
                              wanted, directory.mode)});
}

bool TransferContext::is_unreadable(const Error& error) const {
  return is_about_one_entry(error) && (error.delivery() == Delivery::answered) == is_pull();
}

}  // namespace bellhop::tree
