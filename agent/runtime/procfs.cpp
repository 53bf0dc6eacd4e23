#include "runtime/procfs.hpp"

#include "support/number.hpp"
#include "support/words.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace bellhop::agent {
namespace {

std::string read_below(int directory, const std::string& path, std::size_t maximum) {
  const Fd file(::openat(directory, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string text;
  std::array<char, 4096> page{};
  while (file && text.size() < maximum) {
    const ssize_t count = ::read(file.get(), page.data(), page.size());
    if (count <= 0) break;
    text.append(page.data(), static_cast<std::size_t>(count));
  }
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

Fd open_private_mount(const char* type, const char* default_path) {
  // By number, since only the latest glibc has these calls and their constants.
  constexpr int close_on_exec = 1;
  constexpr int create = 6;
  const Fd context(static_cast<int>(::syscall(SYS_fsopen, type, close_on_exec)));
  if (context && ::syscall(SYS_fsconfig, context.get(), create, nullptr, nullptr, 0) == 0) {
    Fd top(static_cast<int>(::syscall(SYS_fsmount, context.get(), close_on_exec, 0)));
    if (top) return top;
  }
  return Fd(::open(default_path, O_PATH | O_DIRECTORY | O_CLOEXEC));
}

}  // namespace

std::string read_proc_file(const std::string& path) {
  return read_below(AT_FDCWD, path, default_proc_bytes);
}

std::string read_proc_file(const Fd& proc, const std::string& name, std::size_t maximum) {
  return read_below(proc.get(), name, maximum);
}

std::vector<std::string> list_proc_directory(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::optional<std::uint64_t> figure_in(std::string_view text, std::string_view name) {
  const std::vector<std::string_view> words = words_of(text);
  const auto found = std::ranges::find(words, name);
  return words.end() - found > 1 ? parse_number<std::uint64_t>(found[1]) : std::nullopt;
}

std::string uevent_value(std::string_view text, std::string_view name) {
  for (std::string_view line : lines_of(text)) {
    if (cut(line, '=') == name) return std::string(line);
  }
  return {};
}

Fd open_private_proc() { return open_private_mount("proc", "/proc"); }

Fd open_private_sysfs() { return open_private_mount("sysfs", "/sys"); }

std::string read_proc_link(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::read_symlink(path, ignored);
}

std::uint64_t total_memory() {
  struct sysinfo system{};
  ::sysinfo(&system);
  return std::uint64_t{system.totalram} * system.mem_unit;
}

}  // namespace bellhop::agent
