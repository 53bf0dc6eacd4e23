#include "library/sandbox/host/files.hpp"

#include "os/atomic_file.hpp"
#include "os/directory.hpp"
#include "os/extents.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>

#include <algorithm>

namespace bellhop::sandbox {
namespace {

void allow_owner_into_directories(const Path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) < 0 || !S_ISDIR(status.st_mode)) return;
  ::chmod(path.c_str(), S_IRWXU);
  for (const std::string& name : names_in(path)) allow_owner_into_directories(path / name);
}

}  // namespace

bool is_there(const Path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0;
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Fd open_regular(const Path& path) {
  Fd file(checked(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), "open",
                  path.native()));
  require_regular(stat_of(file, path.native()), "open", path.native());
  return file;
}

std::optional<std::string> read_if_there(const Path& path, std::size_t maximum) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw_errno("open", path.native());
  require_regular(stat_of(file, path.native()), "read", path.native());
  auto bytes = read_to_end(file.get(), maximum, path.native());
  if (bytes) return bytes;
  throw Error(Errc::too_large, fmt::format("{} has over {} bytes", path.native(), maximum));
}

std::string read_whole(const Path& path, std::size_t maximum) {
  auto bytes = read_if_there(path, maximum);
  if (!bytes) throw Error::from_errno(ENOENT, "open " + path.native());
  return std::move(*bytes);
}

Fd create_private(const Path& path) {
  constexpr int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC;
  return Fd(checked(::open(path.c_str(), flags, 0600), "create", path.native()));
}

void write_private(const Path& path, std::string_view bytes) {
  const Fd directory(checked(::open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC),
                             "write", path.native()));
  AtomicFile file(directory.get(), path.filename(), path);
  set_mode(file.file(), 0600, path.native());
  write_all(file.file().get(), bytes, path.native());
  file.publish(directory.get(), path.filename());
}

void make_private_directory(const Path& path) {
  if (::mkdir(path.c_str(), 0700) < 0 && errno != EEXIST) throw_errno("create", path.native());
}

void hard_link(const Path& from, const Path& to) {
  checked(::link(from.c_str(), to.c_str()), "make a hard link to", from.native());
}

void move_file(const Path& from, const Path& to) {
  checked(::rename(from.c_str(), to.c_str()), "move", from.native());
}

void copy_sparse(const Path& from, const Path& to) {
  const Fd source = open_regular(from);
  const Fd copy = create_private(to);
  const auto size = static_cast<std::uint64_t>(stat_of(source, from.native()).st_size);
  read_data(source, {0, size}, from.native(), [&](std::uint64_t offset, std::string_view bytes) {
    write_at(copy, offset, bytes, to.native());
  });
  set_size(copy, size, to.native());
}

void make_shareable(const Path& path) {
  const Fd file = open_regular(path);
  checked(::fchown(file.get(), ::geteuid(), ::getegid()), "take over", path.native());
  set_mode(file, 0444, path.native());
}

void sync_to_disk(const Path& path) {
  const Fd file(checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "sync", path.native()));
  checked(::fsync(file.get()), "sync", path.native());
}

Words names_in(const Path& directory) {
  Fd opened(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened && errno == ENOENT) return {};
  if (!opened) throw_errno("list", directory.native());
  DirectoryReader reader(std::move(opened), directory);
  Words names;
  while (const auto name = reader.next()) names.emplace_back(*name);
  std::ranges::sort(names);
  return names;
}

void remove_tree(const Path& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error == std::errc::permission_denied) {
    allow_owner_into_directories(path);
    std::filesystem::remove_all(path, error);
  }
  // Another process added a file meanwhile, as a creator does that detaches its sandbox.
  if (error == std::errc::directory_not_empty) std::filesystem::remove_all(path, error);
  if (error) throw Error::from_errno(error.value(), "remove " + path.native());
}

}  // namespace bellhop::sandbox
