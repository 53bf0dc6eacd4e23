#include "runtime/proc.hpp"

#include "support/fd.hpp"

#include <fcntl.h>

#include <algorithm>

namespace bellhop::agent {

std::string read_proc_file(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return {};
  std::string text(1024, '\0');
  text.resize(
      static_cast<std::size_t>(std::max<ssize_t>(::read(file.get(), text.data(), text.size()), 0)));
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace bellhop::agent
