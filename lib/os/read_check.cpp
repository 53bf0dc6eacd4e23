#include "os/read_check.hpp"

#include "os/extents.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <linux/magic.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <csignal>
#include <cstring>
#include <utility>

namespace bellhop {
namespace {

constexpr std::size_t checked_tail_bytes = 4096;

/// To read a file of this size twice costs little.
constexpr off_t always_rechecked_bytes = 4 << 20;

/// Small enough to stay in the processor's cache from the read to the checksum.
constexpr std::size_t recheck_step_bytes = 64 << 10;

std::chrono::nanoseconds change_time(const struct stat& status) {
  return std::chrono::seconds(status.st_ctim.tv_sec) +
         std::chrono::nanoseconds(status.st_ctim.tv_nsec);
}

/// Two changes within one tick of a file system's clock get the same time.
bool is_within_a_tick(const struct stat& status) {
  const std::chrono::milliseconds tick(status.st_ctim.tv_nsec == 0 ? 2000 : 20);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - change_time(status);
  return std::chrono::abs(age) < tick;
}

/// The kernel grants a read lease only while no process has the file open for writing.
bool may_have_a_writer(const Fd& file) {
  ::fcntl(file.get(), F_SETSIG, SIGURG);  // A writer that comes just now would cause a fatal SIGIO.
  return ::fcntl(file.get(), F_SETLEASE, F_RDLCK) < 0 ||
         ::fcntl(file.get(), F_SETLEASE, F_UNLCK) < 0;
}

/// Whether the status would show every change from now on. A write through a mapping sets the time
/// only as it first touches a page, and on a tmpfs perhaps not even then.
bool status_shows_changes(const Fd& file, const struct stat& status) {
  return status.st_size > always_rechecked_bytes && !is_within_a_tick(status) &&
         !is_on(file.get(), {TMPFS_MAGIC}) && !may_have_a_writer(file);
}

std::uint64_t mix(std::uint64_t lane, std::uint64_t word) {
  return std::rotl((lane ^ word) * 0x9e3779b97f4a7c15, 29);
}

}  // namespace

/// The lanes are independent, so the processor works on all at once. `std::hash` has one, and would
/// be the slowest step of a download.
void Checksum::add_block(std::uint64_t offset, std::string_view block) {
  auto lanes = lanes_;
  lanes[0] = mix(lanes[0], offset);
  for (const char* next = block.begin(); next != block.end();) {
#pragma GCC unroll 8
    for (std::uint64_t& lane : lanes) {
      std::uint64_t word = 0;
      std::memcpy(&word, std::exchange(next, next + sizeof word), sizeof word);
      lane = mix(lane, word);
    }
  }
  lanes_ = lanes;
}

ReadCheck::ReadCheck(const Fd& file, const struct stat& status, std::uint64_t offset,
                     std::string path)
    : file_(file),
      status_(status),
      status_shows_changes_(status_shows_changes(file, status)),
      offset_(offset),
      path_(std::move(path)) {}

void ReadCheck::add(std::string_view bytes) {
  if (count_ == 0) tail_ = read_tail();
  sum_.add(offset_ + count_, bytes);
  count_ += bytes.size();
}

void ReadCheck::add_unseen(std::uint64_t count) {
  if (count_ == 0) tail_ = read_tail();
  add_range(sum_, offset_ + count_, count, {});
  count_ += count;
}

void ReadCheck::add_hole(std::uint64_t count) {
  if (count == 0) return;
  if (count_ == 0) tail_ = read_tail();
  has_holes_ = true;
  count_ += count;
}

void ReadCheck::finish(const std::function<void()>& on_step) const {
  if (!may_have_changed()) return;
  if (stat_of(file_, path_).st_size < status_.st_size) throw_changed();
  if (count_ == 0) return;

  SparseHash<Checksum> again;
  for (Extent data{offset_, offset_}; data.end < offset_ + count_;) {
    data = {data.end, offset_ + count_};
    if (has_holes_) data = next_data(file_, data, path_);
    add_range(again, data.begin, data.end - data.begin, on_step);
  }
  // Without the tail, a longer file with the same start would pass, cut to the old size.
  if (again.result() != sum_.result() || read_tail() != tail_) throw_changed();
}

void ReadCheck::check_whole(std::string_view bytes) {
  if (!may_have_changed()) return;
  if (offset_ == 0 && std::cmp_equal(bytes.size(), status_.st_size) &&
      bytes.size() <= recheck_step_bytes) {
    // All of a small file is at hand, tail included, so it needs no checksum.
    if (read_at(file_, 0, bytes.size(), path_) != bytes) throw_changed();
    return;
  }
  add(bytes);
  finish();
}

bool ReadCheck::may_have_changed() const {
  // The kernel's own files are made anew for each read, and have no versions.
  if (is_pseudo(file_.get())) return false;
  if (!status_shows_changes_) return true;
  const struct stat now = stat_of(file_, path_);
  return now.st_size != status_.st_size || change_time(now) != change_time(status_);
}

void ReadCheck::add_range(SparseHash<Checksum>& sum, std::uint64_t offset, std::uint64_t count,
                          const std::function<void()>& on_step) const {
  for (const std::uint64_t end = offset + count; offset < end; offset += recheck_step_bytes) {
    const auto size = std::min<std::uint64_t>(end - offset, recheck_step_bytes);
    const std::string bytes = read_at(file_, offset, size, path_);
    if (bytes.size() < size) throw_changed();
    sum.add(offset, bytes);
    if (on_step) on_step();
  }
}

/// The last bytes of the file at the size that it first had.
std::string ReadCheck::read_tail() const {
  if (is_pseudo(file_.get())) return {};
  const auto size = static_cast<std::uint64_t>(status_.st_size);
  const auto count = std::min<std::uint64_t>(size, checked_tail_bytes);
  return read_at(file_, size - count, count, path_);
}

void ReadCheck::throw_changed() const {
  const bool shrank = stat_of(file_, path_).st_size < status_.st_size;
  throw FileChanged(Errc::io, fmt::format("read {}: it {} meanwhile", path_,
                                          shrank ? "shrank" : "was overwritten"));
}

std::string read_one_version(const Fd& file, std::size_t size, const std::string& path) {
  ReadCheck check(file, stat_of(file, path), 0, path);
  std::string bytes = read_at(file, 0, size, path);
  check.check_whole(bytes);
  return bytes;
}

}  // namespace bellhop
