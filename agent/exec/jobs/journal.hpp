#pragma once

#include "exec/process/finished_job.hpp"
#include "exec/tree/leftover.hpp"
#include "os/workers.hpp"
#include "runtime/log.hpp"
#include "support/wakeup.hpp"

#include <boost/asio/steady_timer.hpp>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace bellhop::agent::exec {

/// The stored record of one command. A later agent reads it, so fields may only be added, as
/// optionals.
struct JournalEntry {
  std::optional<Leftover> running = {};

  /// For a job, what a later agent is to say of it. Until it ends, its outcome is `lost`.
  std::optional<FinishedJob> job = {};

  /// For a finished job, on the monotonic clock, so that it also ages while no agent runs.
  std::optional<std::int64_t> expires_at_ms = {};

  std::string boot_id = {};
};
BOOST_DESCRIBE_STRUCT(JournalEntry, (), (running, job, expires_at_ms, boot_id))

/// Records each command and remembered job in a file, so that the agent can recover them after a
/// restart. A thread writes the files, so that a stuck file system delays no command for long.
class Journal {
 public:
  Journal(const asio::any_io_executor& executor, Log log) : log_(log), stall_timer_(executor) {}

  /// Until this is called, nothing is kept. It gives what earlier agents have kept since the boot,
  /// oldest first. Those entries stay until the first write, which replaces them. It can block.
  std::vector<JournalEntry> open(std::string directory);

  bool is_open() const { return !directory_.empty(); }

  void put(std::uint64_t number, JournalEntry entry);
  void erase(std::uint64_t number);

  /// Removes the directory, if no entry is left.
  void clean_up();

  /// Returns once all earlier changes are written, or their file system seems stuck.
  asio::awaitable<void> flush();

  bool is_writing() const { return is_writing_; }

 private:
  /// An empty entry is one to remove.
  using Changes = std::map<std::uint64_t, std::optional<JournalEntry>>;

  void start_writing();
  asio::awaitable<void> write_all_changes();
  void write(const Changes& changes, bool cleans_up);

  Log log_;
  std::string directory_;
  std::string boot_id_;
  std::vector<std::string> old_files_;
  std::string prefix_;  // Of this agent's files, so that they differ from those.

  Changes pending_;
  std::set<std::uint64_t> stored_;
  bool must_clean_up_ = false;
  std::uint64_t changes_made_ = 0;
  std::uint64_t changes_written_ = 0;
  bool is_writing_ = false;
  bool is_stalled_ = false;
  bool has_warned_ = false;
  Wakeup progress_;
  asio::steady_timer stall_timer_;
  Workers writer_{"the journal", 1};
};

}  // namespace bellhop::agent::exec
