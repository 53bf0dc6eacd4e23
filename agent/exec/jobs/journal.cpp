#include "exec/jobs/journal.hpp"

#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "runtime/procfs.hpp"
#include "support/time.hpp"

#include <bellhop/codec.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <fcntl.h>

#include <algorithm>

namespace bellhop::agent::exec {
namespace {

constexpr std::chrono::seconds journal_stall_time(1);

/// One write of up to a page is not torn when the agent is killed.
constexpr std::size_t journal_entry_bytes = 4096;

/// Its entries say whom to kill, so it must be the agent's own. It is empty if it does not exist.
Fd open_journal_directory(const std::string& path) {
  Fd directory = open_resolving(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (!directory && errno == ENOENT) return {};
  if (!directory) throw_errno("open", path);
  const struct stat status = stat_of(directory, path);
  if (status.st_uid == ::geteuid() && (status.st_mode & 077U) == 0) return directory;
  throw Error(Errc::permission_denied, path + " is open to another user");
}

/// Two numbers of 16 hex digits, with a dash between them.
bool is_entry_name(std::string_view name) {
  return name.size() == 33 && name[16] == '-' &&
         name.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
}

/// Takes the time since the entry was written off its job's life. Gives false if none is left.
bool age(JournalEntry& entry) {
  if (!entry.job || !entry.expires_at_ms) return true;
  const std::int64_t left =
      *entry.expires_at_ms - std::chrono::floor<Duration>(Clock::now().time_since_epoch()).count();
  entry.job->expires_in_ms = static_cast<std::uint64_t>(std::max<std::int64_t>(left, 0));
  return left > 0;
}

std::optional<JournalEntry> read_journal_entry(int directory, const std::string& name) try {
  const Fd file = open_resolving(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  return from_result<JournalEntry>(json::parse(read_at(file, 0, journal_entry_bytes, name)));
} catch (const std::exception&) {
  return std::nullopt;  // The agent was killed between making the file and writing it.
}

void write_journal_entry(const Fd& directory, const std::string& name, const JournalEntry& entry) {
  // Padded, so that it covers the entry before it, with no second step to truncate that.
  std::string text = json::serialize(to_json(entry));
  text.resize(std::max(text.size(), journal_entry_bytes), ' ');
  const Fd file(
      checked(::openat(directory.get(), name.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
              "create", name));
  write_all(file.get(), text, name);
}

}  // namespace

std::vector<JournalEntry> Journal::open(std::string directory) {
  directory_ = std::move(directory);
  boot_id_ = boot_id();
  prefix_ = fmt::format("{:016x}", Clock::now().time_since_epoch().count());

  std::vector<JournalEntry> entries;
  try {
    Fd opened = open_journal_directory(directory_);
    if (!opened) return entries;
    DirectoryReader reader(std::move(opened), directory_);
    while (const auto name = reader.next()) {
      if (is_entry_name(*name)) old_files_.emplace_back(*name);
    }
    std::ranges::sort(old_files_);
    for (const std::string& name : old_files_) {
      auto entry = read_journal_entry(reader.fd(), name);
      if (entry && entry->boot_id == boot_id_ && age(*entry)) entries.push_back(std::move(*entry));
    }
  } catch (const Error& error) {
    log_(LogLevel::warning, "the commands of an earlier agent are unknown: " + error.message());
  }
  if (!old_files_.empty()) clean_up();
  return entries;
}

void Journal::put(std::uint64_t number, JournalEntry entry) {
  if (!is_open()) return;
  entry.boot_id = boot_id_;
  pending_[number] = std::move(entry);
  start_writing();
}

void Journal::erase(std::uint64_t number) {
  pending_.erase(number);
  if (!stored_.contains(number)) return;
  pending_[number] = std::nullopt;
  start_writing();
}

void Journal::clean_up() {
  if (changes_made_ == 0 && old_files_.empty()) return;
  must_clean_up_ = true;
  start_writing();
}

asio::awaitable<void> Journal::flush() {
  for (const std::uint64_t goal = changes_made_; changes_written_ < goal && !is_stalled_;) {
    co_await progress_.wait();
  }
}

void Journal::start_writing() {
  ++changes_made_;
  if (std::exchange(is_writing_, true)) return;
  asio::co_spawn(stall_timer_.get_executor(), write_all_changes(), asio::detached);
}

asio::awaitable<void> Journal::write_all_changes() {
  // The caller may have more changes, which are to replace the old files together.
  co_await asio::post(stall_timer_.get_executor(), asio::use_awaitable);

  while (changes_written_ < changes_made_) {
    const std::uint64_t goal = changes_made_;
    const Changes changes = std::exchange(pending_, {});
    for (const auto& [number, entry] : changes) {
      if (entry) {
        stored_.insert(number);
      } else {
        stored_.erase(number);
      }
    }

    stall_timer_.expires_after(journal_stall_time);
    stall_timer_.async_wait([this](boost::system::error_code error) {
      if (error) return;
      is_stalled_ = is_writing_;
      progress_.notify();
    });
    const auto step = [&, cleans_up = std::exchange(must_clean_up_, false)] {
      write(changes, cleans_up);
    };
    try {
      co_await writer_.run(step);
    } catch (const std::exception& error) {
      if (!std::exchange(has_warned_, true)) {
        log_(LogLevel::warning,
             fmt::format("if this agent is killed, the next will not know its commands: {}",
                         error.what()));
      }
    }
    stall_timer_.cancel();
    is_stalled_ = false;
    changes_written_ = goal;
    progress_.notify();
  }
  is_writing_ = false;
}

void Journal::write(const Changes& changes, bool cleans_up) {
  Fd directory = open_journal_directory(directory_);
  if (!directory) {
    if (const std::string parent = split_path(directory_).parent; !parent.empty())
      make_directories(parent);
    checked(::mkdir(directory_.c_str(), 0700), "create", directory_);
    directory = open_journal_directory(directory_);
  }

  for (const auto& [number, entry] : changes) {
    const std::string name = fmt::format("{}-{:016x}", prefix_, number);
    if (entry) {
      write_journal_entry(directory, name, *entry);
    } else {
      ::unlinkat(directory.get(), name.c_str(), 0);
    }
  }
  for (const std::string& name : std::exchange(old_files_, {}))
    ::unlinkat(directory.get(), name.c_str(), 0);
  if (cleans_up) ::rmdir(directory_.c_str());
}

}  // namespace bellhop::agent::exec
