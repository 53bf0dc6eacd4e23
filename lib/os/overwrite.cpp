#include "os/overwrite.hpp"

#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>

#include <string>

namespace bellhop {

ByteSource file_source(const Fd& file, std::string_view path) {
  return [&file, path, piece = std::string()](std::uint64_t offset) mutable -> std::string_view {
    return piece = read_at(file, offset, file_source_bytes, path);
  };
}

bool forbids_replacing(const Error& error) {
  return error.errc() == Errc::permission_denied || error.errno_name() == "EBUSY" ||
         error.errno_name() == "EROFS";
}

bool may_be_planted(const struct stat& directory, const struct stat& file) {
  return (directory.st_mode & S_ISVTX) != 0 && file.st_uid != 0 && file.st_uid != ::geteuid() &&
         file.st_uid != directory.st_uid;
}

void begin_spool(std::optional<AtomicFile>& new_file, const std::string& path) {
  for (const char* name : {"/var/tmp", "/tmp", "/dev/shm"}) {
    const Fd directory(::open(name, O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!directory || ::faccessat(directory.get(), ".", W_OK | X_OK, AT_EACCESS) < 0) continue;
    new_file.emplace(directory.get(), path, path);
    return;
  }
}

void overwrite(const Fd& file, std::uint64_t size, const ByteSource& source,
               std::string_view path) {
  const off_t old_size = stat_of(file, path).st_size;
  const int reason = ::posix_fallocate(file.get(), 0, static_cast<off_t>(size));
  if (reason == ENOSPC || reason == EDQUOT || reason == EFBIG) {
    [[maybe_unused]] const int undone = ::ftruncate(file.get(), old_size);
    throw Error::from_errno(reason, "write " + std::string(path));
  }

  for (std::uint64_t offset = 0;;) {
    const std::string_view bytes = source(offset);
    if (bytes.empty()) break;
    write_all(file.get(), bytes, path);
    offset += bytes.size();
  }
  set_size(file, size, path);
}

}  // namespace bellhop
