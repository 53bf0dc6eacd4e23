#include "scan/image/entry.hpp"

#include "scan/image/image.hpp"

#include <fcntl.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>

namespace bellhop::agent::scan {

bool Entry::open(Audit& audit) {
  if (!file_) file_ = open_quietly(directory_, std::string(name()), O_NOFOLLOW);
  if (!file_ && errno != ENOENT) audit.skip_unreadable(path_);
  return static_cast<bool>(file_);
}

void Entry::admit_unread_rest(Audit& audit) const {
  if (size() > max_head_bytes) audit.skip("read only the first MiB of", path_);
}

void Entry::close() {
  file_ = Fd();
  head_.reset();
}

std::string_view Entry::head(Audit& audit) {
  if (head_) return *head_;
  if (size() == 0 || !open(audit)) return {};
  std::string& bytes = head_.emplace(std::min<std::uint64_t>(size(), max_head_bytes), '\0');
  const ssize_t count = ::pread(file_.get(), bytes.data(), bytes.size(), 0);
  if (count < 0) audit.skip_unreadable(path_);
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

std::string Entry::attribute(Audit& audit, const char* name) {
  if (!open(audit)) return {};
  std::array<char, 64> value{};
  const ssize_t size = ::fgetxattr(file_.get(), name, value.data(), value.size());
  if (size >= 0) return {value.data(), static_cast<std::size_t>(size)};
  if (errno != ENODATA && errno != ENOTSUP) audit.skip_unreadable(path_);
  return {};
}

}  // namespace bellhop::agent::scan
