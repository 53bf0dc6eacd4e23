#include "library/tree/manifest.hpp"

#include "os/directory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

namespace bellhop::tree {
namespace {

/// The memory that a manifest may take: this much, and so much more for each entry it may have.
constexpr std::uint64_t min_memory = 64 << 20;
constexpr std::uint64_t memory_for_entry = 256;

constexpr int max_restarts = 3;

Item make_item(const Item* parent, std::string name, const FileEntry& entry) {
  return {.parent = parent,
          .name = std::move(name),
          .target = entry.target.value_or("").str(),
          .size = entry.type == FileType::file ? entry.size : 0,
          .mtime_ns = entry.mtime_ns,
          .mode = entry.mode & 07777U,
          .type = entry.type};
}

}  // namespace

std::string Item::path() const {
  std::vector<const Item*> line;
  for (const Item* item = this; item->parent != nullptr; item = item->parent) line.push_back(item);
  std::string path;
  for (; !line.empty(); line.pop_back()) (path += path.empty() ? "" : "/") += line.back()->name;
  return path;
}

Manifest::Manifest(std::string source, const detail::TransferValues& options)
    : source_(std::move(source)),
      excludes_(options.excludes, split_path(source_).name),
      max_bytes_(options.max_bytes.value_or(UINT64_MAX)),
      max_entries_(options.max_entries.value_or(UINT64_MAX)) {}

std::string Manifest::source_of(const Item& item) const { return join_path(source_, item.path()); }

void Manifest::add_top(const FileEntry& entry) {
  if (entry.type != FileType::file && entry.type != FileType::dir) {
    throw Error(Errc::unsupported,
                fmt::format("read {}: it is a FIFO, a socket or a device", source_));
  }
  insert(make_item(nullptr, "", entry), 0);
}

void Manifest::add(const Item& directory, std::string name, const FileEntry& entry) {
  const std::string path = join_path(directory.path(), name);
  if (source_.size() + path.size() + 1 >= PATH_MAX) {
    throw Error(Errc::too_large, fmt::format("{} is too deep: a path in it is over {} bytes",
                                             source_, PATH_MAX - 1));
  }
  if (excludes_.match(path, entry.type == FileType::dir)) {
    skip(path, SkipReason::excluded);
  } else if (entry.type == FileType::other) {
    skip(path, SkipReason::special);
  } else if (entry.type == FileType::symlink && !entry.target) {
    skip(path, SkipReason::unreadable, "the link cannot be read");
  } else {
    const auto depth = static_cast<std::size_t>(std::ranges::count(path, '/')) + 1;
    insert(make_item(&directory, std::move(name), entry), depth);
  }
}

void Manifest::insert(Item item, std::size_t depth) {
  if (++progress_.total_entries > max_entries_) {
    throw Error(Errc::too_large,
                fmt::format("{} has more than the {} entries that max-entries allows", source_,
                            max_entries_));
  }
  charge(sizeof item + item.name.size() + item.target.size());
  Item& kept = items_.emplace_back(std::move(item));
  resize(kept, std::exchange(kept.size, 0));
  if (kept.type == FileType::dir) {
    (depth < levels_.size() ? levels_[depth] : levels_.emplace_back()).push_back(&kept);
  } else if (kept.type == FileType::symlink) {
    links_.push_back(&kept);
  } else {
    (kept.size <= small_bytes ? small_files_ : large_files_).push_back(&kept);
  }
}

void Manifest::charge(std::size_t memory) {
  memory_ += memory;
  if (memory_ <= min_memory || (memory_ - min_memory) / memory_for_entry <= max_entries_) return;
  throw Error(Errc::too_large,
              fmt::format("the listing of {} takes over {} MiB; a higher max-entries allows more",
                          source_, memory_ >> 20U));
}

void Manifest::skip(const std::string& path, SkipReason reason, std::optional<Bytes> message) {
  Skipped skipped{join_path(source_, path), reason, std::move(message)};
  charge(2 * sizeof skipped + skipped.path.size() + skipped.message.value_or("").size());
  report_.skipped.push_back(std::move(skipped));
}

void Manifest::resize(Item& file, std::uint64_t size) {
  progress_.total_bytes -= file.size;
  if (size > max_bytes_ - progress_.total_bytes) throw_too_many_bytes();
  progress_.total_bytes += file.size = size;
}

void Manifest::throw_too_many_bytes() const {
  throw Error(Errc::too_large, fmt::format("{} has more than the {} bytes that max-bytes allows",
                                           source_, max_bytes_));
}

void Manifest::begin(Item& file, std::uint64_t size) {
  // Otherwise a guest could seem to make progress for ever.
  if (file.copied > 0 && ++file.restarts > max_restarts) {
    throw Error(Errc::io, fmt::format("the copy of {} keeps breaking off", source_of(file)));
  }
  progress_.bytes -= std::exchange(file.copied, 0);
  resize(file, size);
}

void Manifest::advance(Item& file, std::size_t bytes) {
  bytes_seen_ += bytes;
  if (bytes_seen_ > max_bytes_) throw_too_many_bytes();
  file.copied += bytes;
  if (file.copied > file.size) resize(file, file.copied);
  progress_.bytes += bytes;
  progress_.counting = false;
}

void Manifest::finish(Item& item) {
  resize(item, item.copied);
  ++progress_.entries;
  progress_.counting = false;
  if (item.type == FileType::file) ++report_.files;
  if (item.type == FileType::dir) ++report_.directories;
  if (item.type == FileType::symlink) ++report_.links;
}

void Manifest::give_up(Item& item, const Error& error) {
  if (item.parent == nullptr) throw Error(error);
  skip(item.path(), SkipReason::unreadable, error.message());
  if (item.type == FileType::dir) return;  // It is still made.
  begin(item, 0);
  --progress_.total_entries;
}

TransferReport Manifest::take_report(std::string destination) {
  report_.destination = std::move(destination);
  report_.bytes = progress_.bytes;
  std::ranges::sort(report_.skipped, {},
                    [](const Skipped& one) { return std::string_view(one.path); });
  return std::move(report_);
}

}  // namespace bellhop::tree
