#include "runtime/proc.hpp"

#include "support/fd.hpp"

#include <fcntl.h>

#include <array>
#include <filesystem>

namespace bellhop::agent {

std::string read_proc_file(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string text;
  std::array<char, 4096> page{};
  while (file && text.size() < 64 << 10) {
    const ssize_t count = ::read(file.get(), page.data(), page.size());
    if (count <= 0) break;
    text.append(page.data(), static_cast<std::size_t>(count));
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::string read_proc_link(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::read_symlink(path, ignored);
}

}  // namespace bellhop::agent
