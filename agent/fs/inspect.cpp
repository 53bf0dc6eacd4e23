#include "fs/inspect.hpp"

#include "runtime/params.hpp"
#include "support/posix.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <set>

namespace bellhop::agent::fs {
namespace {

constexpr std::uint64_t usual_page = 1000;
constexpr std::uint64_t longest_page = 10'000;

/// Leaves a page room in a frame, even with every name in base64.
constexpr std::size_t most_page_bytes = 5 << 19;
constexpr std::size_t entry_overhead_bytes = 200;

FileType type_of(mode_t mode) {
  if (S_ISREG(mode)) return FileType::file;
  if (S_ISDIR(mode)) return FileType::dir;
  return S_ISLNK(mode) ? FileType::symlink : FileType::other;
}

/// The workload can set a time that 64 bits of nanoseconds do not hold.
std::int64_t in_nanoseconds(const timespec& time) {
  constexpr std::int64_t per_second = 1'000'000'000;
  constexpr std::int64_t most = INT64_MAX / per_second - 1;
  return std::clamp<std::int64_t>(time.tv_sec, -most, most) * per_second + time.tv_nsec;
}

FileEntry describe(const Fd& file, std::string_view path) {
  const struct stat status = stat_of(file, path);
  FileEntry entry{
      .size = static_cast<std::uint64_t>(status.st_size),
      .mode = status.st_mode & 07777U,
      .is_dir = S_ISDIR(status.st_mode),
      .type = type_of(status.st_mode),
      .uid = status.st_uid,
      .gid = status.st_gid,
      .mtime_ns = in_nanoseconds(status.st_mtim),
      .target = std::nullopt,
  };
  if (entry.type == FileType::symlink) entry.target = read_link(file.get(), "");
  return entry;
}

/// The first `count` names that sort after `after`, in memory that does not grow with the
/// directory.
std::set<std::string> first_names(DIR* directory, const std::string& path, std::string_view after,
                                  std::size_t count) {
  std::set<std::string> names;
  for (;;) {
    errno = 0;
    const dirent* entry = ::readdir(directory);  // NOLINT(*-mt-unsafe): nobody shares the stream.
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name == "." || name == ".." || name <= after) continue;
    if (names.size() == count && name >= *names.rbegin()) continue;
    names.emplace(name);
    if (names.size() > count) names.erase(std::prev(names.end()));
  }
  if (errno != 0) throw_errno("list", path);
  return names;
}

}  // namespace

std::optional<FileEntry> stat(const Root& root, const methods::StatParams& params) {
  const std::string& path = absolute_path(params.path, "path");
  const Fd file = root.try_open(path, O_PATH | (params.follow.value_or(true) ? 0 : O_NOFOLLOW));
  if (file) return describe(file, path);
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  throw_errno("stat", path);
}

methods::ListResult list(const Root& root, const methods::ListParams& params,
                         const Reserve& reserve) {
  const std::string& path = absolute_path(params.path, "path");
  const std::size_t limit = std::min(params.limit.value_or(usual_page), longest_page);
  if (limit == 0) reject_param("limit", "must be 1 or more");

  Fd fd = root.open(path, O_RDONLY | O_DIRECTORY);
  const auto close = [](DIR* stream) { ::closedir(stream); };
  const std::unique_ptr<DIR, decltype(close)> directory(::fdopendir(fd.get()), close);
  if (!directory) throw_errno("list", path);
  const int folder = fd.release();

  methods::ListResult page;
  std::size_t page_bytes = 0;
  std::size_t taken = 0;
  std::string_view last;
  const auto names = first_names(directory.get(), path, params.after.value_or(""), limit + 1);
  for (const std::string& name : names) {
    if (taken++ == limit || page_bytes > most_page_bytes) {
      page.next = last;
      break;
    }
    last = name;
    // Through a descriptor, so that the status and the target are those of one and the same file.
    const Fd file(::openat(folder, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (!file && errno == ENOENT) continue;  // Removed since it was listed.
    if (!file) throw_errno("stat", fmt::format("{}/{}", path, name));
    const DirEntry& entry = page.entries.emplace_back(DirEntry{describe(file, name), name});
    page_bytes += entry_overhead_bytes + name.size() + (entry.target ? entry.target->size() : 0);
  }
  reserve(page_bytes);
  return page;
}

struct stat stat_of(const Fd& file, std::string_view path) {
  struct stat status{};
  checked(::fstat(file.get(), &status), "stat", path);
  return status;
}

std::optional<std::string> read_link(int directory, const std::string& name) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = ::readlinkat(directory, name.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(size));
}

void require_regular(const struct stat& file, std::string_view action, std::string_view path) {
  if (S_ISREG(file.st_mode)) return;
  const std::string attempt = fmt::format("{} {}", action, path);
  if (S_ISDIR(file.st_mode)) throw Error::from_errno(EISDIR, attempt);
  throw Error(Errc::unsupported, attempt + ": it is a FIFO, a socket or a device");
}

}  // namespace bellhop::agent::fs
