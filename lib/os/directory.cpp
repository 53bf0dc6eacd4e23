#include "os/directory.hpp"

#include "os/posix.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace bellhop {

DirectoryReader::DirectoryReader(Fd directory, std::string subject) : subject_(std::move(subject)) {
  if (directory) stream_.reset(::fdopendir(directory.get()));
  if (!stream_) throw_errno("list", subject_);
  directory.release();
}

std::optional<std::string_view> DirectoryReader::next() {
  do {
    errno = 0;
    last_ = ::readdir(stream_.get());  // NOLINT(*-mt-unsafe): nobody shares the stream.
  } while (last_ != nullptr && !is_plain_name(last_->d_name));
  if (last_ != nullptr) return last_->d_name;
  if (errno != 0) throw_errno("list", subject_);
  return std::nullopt;
}

bool DirectoryReader::is_directory() const {
  if (last_->d_type != DT_UNKNOWN) return last_->d_type == DT_DIR;
  struct stat status{};
  return ::fstatat(fd(), last_->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISDIR(status.st_mode);
}

std::string join_path(std::string_view directory, std::string_view name) {
  std::string path(directory);
  if (!path.empty() && !name.empty() && !path.ends_with('/')) path += '/';
  return path += name;
}

SplitPath split_path(std::string_view path) {
  const std::size_t end = path.find_last_not_of('/') + 1;
  if (end == 0) return {std::string(path.substr(0, 1)), ""};
  const std::size_t start = path.rfind('/', end - 1) + 1;
  return {std::string(path.substr(0, start)), std::string(path.substr(start, end - start))};
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && name.find('/') == std::string_view::npos &&
         name.find('\0') == std::string_view::npos;
}

}  // namespace bellhop
