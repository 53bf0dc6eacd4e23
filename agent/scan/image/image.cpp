#include "scan/image/image.hpp"

#include "os/directory.hpp"
#include "os/file.hpp"
#include "support/words.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/openat2.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <set>

namespace bellhop::agent::scan {
namespace {

constexpr std::uint64_t inside_root = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS;
constexpr std::size_t max_text_bytes = 1 << 20;

/// So that a check also runs out of room on files that hold nothing.
constexpr std::size_t cost_of_a_name = 256;

bool is_absent() { return errno == ENOENT || errno == ENOTDIR; }

bool is_null_device(const struct stat& file) {
  return S_ISCHR(file.st_mode) && file.st_rdev == makedev(1, 3);
}

}  // namespace

Fd open_quietly(int directory, const std::string& name, int flags, std::uint64_t resolve) {
  flags |= O_RDONLY | O_NONBLOCK | O_NOCTTY;
  Fd file = open_resolving(directory, name, flags | O_NOATIME, resolve);
  if (file || errno != EPERM) return file;
  return open_resolving(directory, name, flags, resolve);
}

std::optional<Located> locate(Audit& audit, const std::string& path, LastLink last) {
  audit.count_input(cost_of_a_name);
  const int flags = O_PATH | (last == LastLink::kept ? O_NOFOLLOW : 0);
  Located file{open_resolving(audit.scope().root.get(), path, flags, inside_root), {}};
  if (file.place && ::fstat(file.place.get(), &file.status) == 0) return file;
  if (!is_absent()) audit.skip_unreadable(path);
  return std::nullopt;
}

bool require(Audit& audit, const std::string& path) {
  if (locate(audit, path)) return true;
  audit.skip("did not find", path);
  return false;
}

std::optional<std::string> read_lines(Audit& audit, const std::string& path) {
  const std::optional<Located> found = locate(audit, path);
  if (!found) return std::nullopt;
  if (S_ISDIR(found->status.st_mode) || is_null_device(found->status)) return "";
  if (!S_ISREG(found->status.st_mode)) {
    audit.skip("could not read", path, "not a regular file");
    return std::nullopt;
  }

  // To its end, since the kernel's own files have no size. `pread` refuses a FIFO that has taken
  // the name meanwhile.
  const Fd file = open_quietly(audit.scope().root.get(), path, 0, inside_root);
  std::string text;
  std::array<char, 16 << 10> block{};
  while (text.size() <= max_text_bytes) {
    const ssize_t count =
        file ? ::pread(file.get(), block.data(), block.size(), static_cast<off_t>(text.size()))
             : -1;
    if (count == 0) return text;
    if (count < 0) {
      audit.skip_unreadable(path);
      return std::nullopt;
    }
    audit.count_input(static_cast<std::size_t>(count));
    text.append(block.data(), static_cast<std::size_t>(count));
  }
  audit.skip("read only the first MiB of", path);
  text.resize(text.rfind('\n', max_text_bytes) + 1);
  return text;
}

std::vector<std::string> names_in(Audit& audit, const std::string& directory,
                                  const std::string& pattern) {
  audit.count_input(cost_of_a_name);
  std::vector<std::string> names;
  Fd opened = open_quietly(audit.scope().root.get(), directory, O_DIRECTORY, inside_root);
  if (!opened) {
    if (!is_absent()) audit.skip_unreadable(directory);
    return names;
  }
  DirectoryReader reader(std::move(opened), directory);
  while (const auto next = reader.next()) {
    std::string name(*next);
    const bool matches = ::fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0;
    audit.count_input(matches ? cost_of_a_name + directory.size() : 1);
    if (matches) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> expand(Audit& audit, std::string_view pattern) {
  std::vector<std::string> paths = {"/"};
  while (!pattern.empty() && !paths.empty()) {
    const std::string name(cut(pattern, '/'));
    const bool is_literal = name.find_first_of("*?[\\") == std::string::npos;
    for (const std::string& directory : std::exchange(paths, {})) {
      for (const std::string& match :
           is_literal ? std::vector{name} : names_in(audit, directory, name)) {
        audit.count_input(paths.emplace_back(join_path(directory, match)).size());
      }
    }
  }
  std::erase_if(paths, [&](const auto& path) { return !locate(audit, path, LastLink::kept); });
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::pair<std::string, struct stat>> distinct_files(
    Audit& audit, const std::vector<std::string>& patterns) {
  std::vector<std::pair<std::string, struct stat>> files;
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string& pattern : patterns) {
    for (std::string& path : expand(audit, pattern)) {
      const std::optional<Located> file = locate(audit, path);
      if (file && seen.emplace(file->status.st_dev, file->status.st_ino).second) {
        files.emplace_back(std::move(path), file->status);
      }
    }
  }
  return files;
}

}  // namespace bellhop::agent::scan
