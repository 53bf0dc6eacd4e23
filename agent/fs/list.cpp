#include "fs/list.hpp"

#include "fs/resolved_path.hpp"
#include "methods/file_entry.hpp"
#include "methods/file_metadata.hpp"
#include "methods/fs.hpp"
#include "os/file.hpp"
#include "runtime/params.hpp"

#include <fmt/format.h>

#include <fcntl.h>

#include <algorithm>

namespace bellhop::agent::fs {
namespace {

constexpr std::uint64_t default_page_size = 1000;

/// With no more pages than this to come, reading again for each costs little and misses nothing.
constexpr std::size_t few_pages = 2;

/// Leaves a page room in a frame, even with every name in base64.
constexpr std::size_t max_page_bytes = 5 << 19;
constexpr std::size_t entry_overhead_bytes = 200;

/// About a full page of the default size.
constexpr std::size_t enough_bytes_for_a_call = default_page_size * entry_overhead_bytes;

std::size_t weight_of(std::string_view name) { return sizeof(std::string) + name.size(); }

}  // namespace

bool PendingNames::covers(const struct stat& directory, std::size_t count) const {
  return is_same_file(directory_, directory) && (is_whole_ || names_.size() >= count);
}

void PendingNames::fill(FileCallContext& context, DirectoryReader& reader,
                        const struct stat& directory, std::string_view after, std::size_t minimum) {
  clear();
  directory_ = directory;
  is_whole_ = true;
  std::size_t granted = 0;
  while (const auto name = reader.next()) {
    context.throw_if_cancelled();
    if (*name <= after || (!is_whole_ && *name > names_.front())) continue;
    bytes_ += weight_of(names_.emplace_back(*name));
    // Once one has had to go, they are kept as a heap, so that the last name is at hand.
    if (!is_whole_) std::ranges::push_heap(names_);
    if (bytes_ > granted && memory_.try_grow(bytes_ - granted)) granted = bytes_;
    while (names_.size() > minimum && bytes_ > granted) {
      if (is_whole_) std::ranges::make_heap(names_);
      std::ranges::pop_heap(names_);
      drop_last();
    }
    context.reserve_up_to(bytes_ - std::min(bytes_, granted));
  }
  std::ranges::sort(names_);
}

std::string PendingNames::pop() {
  std::string name = std::move(names_.front());
  names_.pop_front();
  bytes_ -= weight_of(name);
  return name;
}

void PendingNames::trim(std::size_t bytes) {
  while (bytes_ > bytes) drop_last();
  memory_.set(bytes_);
}

void PendingNames::drop_last() {
  bytes_ -= weight_of(names_.back());
  names_.pop_back();
  is_whole_ = false;
}

namespace {

/// `page_bytes` counts what the whole result holds so far.
methods::ListResult list_page(FileCallContext& context, const methods::ListParams& params,
                              PendingNames& pending_names, std::size_t& page_bytes) {
  const std::string path = context.absolute(params.path, "path");
  const std::size_t limit =
      std::min(params.limit.value_or(default_page_size), methods::max_list_page);
  if (limit == 0) reject_param("limit", "must be 1 or more");

  Fd fd = open_to_read(context, path, O_RDONLY | O_DIRECTORY);
  const struct stat status = stat_of(fd, path);
  DirectoryReader directory(std::move(fd), path);
  if (!pending_names.covers(status, limit)) {
    pending_names.fill(context, directory, status, params.after.value_or(""), limit);
  }

  methods::ListResult page;
  if (params.details) page.columns.emplace().reserve(std::min(limit, pending_names.size()));
  EntryReader reader(directory.fd(), path, !context.is_confined(), params.details);
  std::string name;
  for (std::size_t taken = 0;
       taken < limit && page_bytes <= max_page_bytes && pending_names.size() > 0; ++taken) {
    name = pending_names.pop();
    auto entry = reader.read(name);
    if (!entry) continue;  // Removed since it was listed.
    page_bytes += entry_overhead_bytes + name.size() + (entry->target ? entry->target->size() : 0);
    if (entry->details) page_bytes += memory_of(*entry->details);
    context.reserve_up_to(page_bytes / 3 * 4);  // As it may be in the reply.
    if (page.columns) {
      page.columns->add(std::move(*entry));
    } else {
      page.entries.push_back(std::move(*entry));
    }
  }
  if (pending_names.has_more()) page.next = name;
  pending_names.trim(pending_names.size() > few_pages * limit ? SIZE_MAX : 0);
  return page;
}

/// It stops at a directory that it cannot list, which the caller can then ask for by itself.
std::vector<methods::FirstPage> list_more(FileCallContext& context,
                                          const methods::ListParams& params,
                                          std::size_t& page_bytes) {
  std::vector<methods::FirstPage> pages;
  for (const Bytes& path : *params.more_paths) {
    if (page_bytes >= enough_bytes_for_a_call) break;
    try {
      MemoryBudget no_room(0);  // The names are not kept for a next page.
      PendingNames names(no_room);
      const methods::ListParams one{path, std::nullopt, params.limit, params.user, params.details};
      methods::ListResult page = list_page(context, one, names, page_bytes += entry_overhead_bytes);
      pages.push_back({std::move(*page.columns), std::move(page.next)});
    } catch (const Error&) {
      break;
    }
  }
  return pages;
}

}  // namespace

methods::ListResult list(FileCallContext& context, const methods::ListParams& params,
                         PendingNames& pending_names) {
  if (params.more_paths &&
      (!params.details || params.more_paths->size() > methods::max_listed_paths)) {
    reject_param("more_paths", fmt::format("needs `details`, and takes at most {} paths",
                                           methods::max_listed_paths));
  }
  std::size_t page_bytes = 0;
  methods::ListResult page = list_page(context, params, pending_names, page_bytes);
  if (params.more_paths) page.more_pages = list_more(context, params, page_bytes);
  return page;
}

}  // namespace bellhop::agent::fs
