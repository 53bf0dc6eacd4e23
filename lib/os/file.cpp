#include "os/file.hpp"

#include "os/posix.hpp"
#include "support/blank_string.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <algorithm>
#include <climits>

namespace bellhop {

Fd open_resolving(int directory, const std::string& path, int flags, std::uint64_t resolve) {
  flags |= O_CLOEXEC;
  if (resolve == 0) return Fd(::openat(directory, path.c_str(), flags));

  // The kernel gives up on `..` if anything on the machine is renamed or mounted at that moment.
  constexpr int max_tries = 64;
  open_how how{};
  how.flags = static_cast<unsigned>(flags);
  how.resolve = resolve;
  for (int tries = 1;; ++tries) {
    const long fd = ::syscall(SYS_openat2, directory, path.c_str(), &how, sizeof how);
    if (fd >= 0 || errno != EAGAIN || tries == max_tries) return Fd(static_cast<int>(fd));
  }
}

struct stat stat_of(const Fd& file, std::string_view path) {
  struct stat status{};
  checked(::fstat(file.get(), &status), "stat", path);
  return status;
}

std::optional<struct stat> stat_at(int directory, const char* name, std::string_view path) {
  struct stat status{};
  if (::fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0) return status;
  if (errno != ENOENT) throw_errno("stat", path);
  return std::nullopt;
}

void require_regular(const struct stat& file, std::string_view action, std::string_view path) {
  if (S_ISREG(file.st_mode)) return;
  const std::string attempt = fmt::format("{} {}", action, path);
  if (S_ISDIR(file.st_mode)) throw Error::from_errno(EISDIR, attempt);
  throw Error(Errc::unsupported, attempt + ": it is a FIFO, a socket or a device");
}

std::optional<std::string> read_link(const Fd& link) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = ::readlinkat(link.get(), "", target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(size));
}

std::string read_at(const Fd& file, std::uint64_t offset, std::size_t size, std::string_view path) {
  std::string bytes = blank_string(size);
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t count = checked(
        ::pread(file.get(), &bytes[filled], size - filled, static_cast<off_t>(offset + filled)),
        "read", path);
    if (count == 0) break;
    filled += static_cast<std::size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

void write_at(const Fd& file, std::uint64_t offset, std::string_view bytes, std::string_view path) {
  checked(::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET), "write", path);
  write_all(file.get(), bytes, path);
}

void set_size(const Fd& file, std::uint64_t size, std::string_view path) {
  checked(::ftruncate(file.get(), static_cast<off_t>(size)), "write", path);
}

Fd open_for_metadata(int directory, const char* name, mode_t mode) {
  constexpr int flags = O_NOFOLLOW | O_CLOEXEC;
  if (S_ISREG(mode) || S_ISDIR(mode)) {
    Fd file(::openat(directory, name, flags | O_RDONLY | O_NONBLOCK | O_NOCTTY));
    if (file) return file;
  }
  return Fd(::openat(directory, name, flags | O_PATH));
}

bool try_set_mode(const Fd& file, mode_t mode) {
  if (::fchmod(file.get(), mode) == 0) return true;
  return errno == EBADF && ::chmod(path_through_proc(file).c_str(), mode) == 0;
}

void set_mode(const Fd& file, mode_t mode, std::string_view path) {
  if (try_set_mode(file, mode)) return;
  if (errno == ENOENT) throw needs_proc("set the mode of", path);
  throw_errno("set the mode of", path);
}

std::array<timespec, 2> modified_at(std::int64_t nanoseconds) {
  constexpr std::int64_t per_second = 1'000'000'000;
  timespec time{nanoseconds / per_second, nanoseconds % per_second};
  if (time.tv_nsec < 0) time = {time.tv_sec - 1, time.tv_nsec + per_second};
  return {timespec{0, UTIME_OMIT}, time};
}

bool is_on(int fd, std::initializer_list<std::uint32_t> kinds) {
  struct statfs system{};
  return ::fstatfs(fd, &system) == 0 &&
         std::ranges::count(kinds, static_cast<std::uint32_t>(system.f_type)) > 0;
}

bool is_pseudo(int fd) {
  return is_on(fd, {PROC_SUPER_MAGIC, SYSFS_MAGIC, CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
                    DEBUGFS_MAGIC, TRACEFS_MAGIC, SECURITYFS_MAGIC, BINFMTFS_MAGIC});
}

bool has_proc() { return ::access("/proc/self/fd", F_OK) == 0; }

Error needs_proc(std::string_view action, std::string_view path) {
  return {Errc::unsupported, fmt::format("{} {}: that needs /proc", action, path)};
}

std::string path_through_proc(const Fd& file) {
  return fmt::format("/proc/self/fd/{}", file.get());
}

}  // namespace bellhop
