#include "library/tree/transfer.hpp"

#include "library/fs/file_calls.hpp"
#include "os/directory.hpp"
#include "support/sha256.hpp"

#include <fmt/format.h>

namespace bellhop::tree {
namespace {

/// How many calls are in flight. Each may hold a small file, a window or a page in memory.
constexpr std::size_t small_calls = 96;
constexpr std::size_t streams = 4;
constexpr std::size_t listings = 8;

constexpr std::chrono::milliseconds progress_interval(100);

void check_path(const std::string& path, std::string_view which) {
  if (!path.empty() && path.find('\0') == std::string::npos) return;
  throw Error(Errc::invalid_params, fmt::format("the {} is empty, or holds a NUL", which));
}

}  // namespace

Transfer::Transfer(Agent agent, std::string source, std::string destination,
                   const TransferOptions& options)
    : agent_(std::move(agent)),
      destination_(std::move(destination)),
      user_(options.common().user),
      sha256_(options.values().sha256),
      deadline_(options.common().deadline),
      manifest_(std::move(source), options.values()),
      tasks_(options.values().patience, agent_) {}

TransferReport Transfer::run(OnProgress on_progress) {
  on_progress_ = std::move(on_progress);
  plan();
  try {
    copy();
  } catch (const Error& error) {
    if (error.delivery() != Delivery::not_sent) throw;
    throw error.with_delivery(Delivery::unknown);  // Other steps have had their effect.
  }
  TransferProgress last = manifest_.progress();
  last.counting = false;
  on_progress_(last);
  if (merges_) destination_.resize(std::max<std::size_t>(destination_.size() - 2, 1));
  return manifest_.take_report(destination_);
}

void Transfer::plan() {
  const std::string& source = manifest_.source();
  check_path(source, "source");
  check_path(destination_, "destination");
  manifest_.add_top(describe_source());
  const bool is_tree = manifest_.top().type == FileType::dir;
  if (sha256_ && (is_tree || !Sha256::parse(*sha256_))) {
    const char* complaint = is_tree ? "a SHA-256 is for a single file, and not a directory"
                                    : "a SHA-256 is 64 digits of hex";
    throw Error(Errc::invalid_params, complaint).with_field("sha256");
  }

  // As `cp -r` has it.
  if (is_directory(destination_)) {
    const std::string name = split_path(source).name;
    merges_ = !is_plain_name(name);
    goes_where_named_ = false;
    destination_ = join_path(destination_, merges_ ? "." : name);
  } else if (!is_tree && destination_.ends_with('/')) {
    throw Error::from_errno(ENOTDIR, "write " + destination_);
  }

  // NOLINTNEXTLINE(*-loop-convert): each level adds the next.
  for (std::size_t depth = 0; depth < manifest_.levels().size(); ++depth) {
    for_each(manifest_.levels()[depth], listings, &Transfer::count);
  }
}

/// Directories are sealed from the bottom up, since a mode may bar the way to those below. One that
/// is merged into stays as it is.
void Transfer::copy() {
  const std::deque<Items>& levels = manifest_.levels();
  const std::size_t first = merges_ ? 1 : 0;
  manifest_.top().was_there = merges_;
  for (std::size_t depth = first; depth < levels.size(); ++depth) {
    for_each(levels[depth], small_calls, &Transfer::make_directory);
  }
  for_each(manifest_.small_files(), small_calls, &Transfer::copy_file);
  for_each(manifest_.large_files(), streams, &Transfer::copy_file);
  for_each(manifest_.links(), small_calls, &Transfer::copy_link);
  for (std::size_t depth = levels.size(); depth-- > first;) {
    for_each(levels[depth], small_calls, &Transfer::finish_directory);
  }
  if (merges_) manifest_.finish(manifest_.top());
}

void Transfer::for_each(const Items& items, std::size_t width, Step step) {
  tasks_.run(items.size(), width, [&](std::size_t index) -> asio::awaitable<void> {
    auto work = (this->*step)(*items[index]);
    co_await std::move(work);
    note_progress();
  });
}

void Transfer::note_progress() {
  tasks_.throw_if_cancelled();
  tasks_.note_activity();
  if (deadline_.has_run_out()) throw Error(Errc::timeout, "the transfer ran out of time");
  if (const Time now = Clock::now(); now >= next_progress_) {
    next_progress_ = now + progress_interval;
    on_progress_(manifest_.progress());
  }
}

}  // namespace bellhop::tree
