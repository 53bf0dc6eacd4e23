#include "machine/etc_files.hpp"

#include "machine/overlay_paths.hpp"
#include "os/atomic_file.hpp"
#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/overwrite.hpp"
#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "support/words.hpp"

#include <fmt/ranges.h>

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cctype>
#include <utility>

namespace bellhop::agent::machine {
namespace {

constexpr std::string_view own_line_mark = "# added by bellhop-agent";

std::string read_if_there(const std::string& path) {
  return ::access(path.c_str(), F_OK) == 0 ? read_regular_text_file(path) : "";
}

void overwrite_in_place(const std::string& path, std::string_view text) {
  const Fd file(checked(::open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC), "write", path));
  overwrite(file, text.size(), [text](std::uint64_t offset) { return text.substr(offset); }, path);
}

/// Where to write a file of the directory `parent`.
std::string writable_directory_for(const std::string& parent) {
  struct stat seen{};
  struct stat writable{};
  const bool is_own_overlay = parent == "/etc/" && ::stat("/etc", &seen) == 0 &&
                              ::stat(writable_etc, &writable) == 0 && is_same_file(seen, writable);
  return is_own_overlay ? writable_etc : parent;
}

void replace_atomically(const std::string& path, const std::string& folder, std::string_view text,
                        mode_t mode) {
  const std::string name = split_path(path).name;
  make_directories(folder);
  const Fd directory(
      checked(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), "open", folder));
  AtomicFile file(directory.get(), name, path);
  write_all(file.file().get(), text, path);
  checked(::fchmod(file.file().get(), mode), "write", path);
  file.publish(directory.get(), name);
}

/// Mounts a file in memory over the one at `path`. Gives false if there is none to cover.
bool cover_with_file(const std::string& path, std::string_view text, mode_t mode) {
  const Fd covered(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!covered) return false;
  const std::string copy = "/run/bellhop/files" + path;
  replace_atomically(copy, split_path(copy).parent, text, mode);
  checked(::mount(copy.c_str(), path_through_proc(covered).c_str(), nullptr, MS_BIND, nullptr),
          "cover", path);
  return true;
}

/// A clone's hostname and machine id are usually as long as those that they replace. One write to
/// one sector is as safe as a new file, and takes a fraction of the time that a restore waits.
bool try_overwrite_sector(const std::string& path, std::string_view text, mode_t mode) {
  constexpr std::size_t sector_bytes = 512;
  const auto old = stat_at(AT_FDCWD, path.c_str(), path);
  const bool is_alike = old && old->st_mode == (S_IFREG | mode) && old->st_nlink == 1 &&
                        old->st_uid == ::geteuid() && std::cmp_equal(old->st_size, text.size());
  if (!is_alike || text.size() > sector_bytes) return false;
  const Fd file(::open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return file && std::cmp_equal(::write(file.get(), text.data(), text.size()), text.size());
}

/// A link is replaced, since in an image it often leads to the file of a service that never runs.
void replace_system_file(const std::string& path, std::string_view text, mode_t mode) try {
  if (try_overwrite_sector(path, text, mode)) return;
  struct statx status{};
  const bool is_mounted = ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
                          (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
  if (is_mounted) {
    overwrite_in_place(path, text);
  } else {
    replace_atomically(path, writable_directory_for(split_path(path).parent), text, mode);
  }
} catch (const Error& error) {
  // Filling the disk must not let the workload keep the snapshot's machine id. Under another init,
  // the agent mounts nothing.
  const bool may_cover =
      ::getpid() == 1 && (error.errno_name() == "EROFS" || error.errno_name() == "ENOSPC");
  if (!may_cover || !cover_with_file(path, text, mode)) throw;
}

/// Whether it can stand in /etc/hosts, where a space or a `#` would change the line's meaning.
bool is_host_word(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char each) {
    return std::isalnum(static_cast<unsigned char>(each)) != 0 || contains("._-", {&each, 1});
  });
}

bool lists_host(std::string_view hosts, std::string_view name) {
  for (std::string_view line : lines_of(hosts)) {
    const std::string entry = lower_case(cut(line, '#'));
    const std::vector<std::string_view> words = words_of(entry);
    if (!words.empty() && std::count(words.begin() + 1, words.end(), lower_case(name)) > 0)
      return true;
  }
  return false;
}

}  // namespace

std::string hostname() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

std::string with_own_hosts(std::string_view hosts, std::string_view hostname) {
  // The lines are trimmed, since the C library takes a carriage return for a part of the last name.
  std::string text;
  for (const std::string_view line : lines_of(hosts)) {
    if (!line.ends_with(own_line_mark)) text.append(line) += '\n';
  }
  if (!lists_host(text, "localhost")) {
    text += fmt::format("127.0.0.1 localhost {0}\n::1 localhost {0}\n", own_line_mark);
  }
  if (is_host_word(hostname) && !lists_host(text, hostname)) {
    text += fmt::format("127.0.1.1 {} {}\n", hostname, own_line_mark);
  }
  return text;
}

void make_hostname_resolve() {
  constexpr const char* path = "/etc/hosts";
  const std::string old_text = read_if_there(path);
  const std::string text = with_own_hosts(old_text, hostname());
  if (text != old_text) replace_system_file(path, text, 0644);
}

void set_name_servers(const std::vector<std::string>& addresses) {
  if (addresses.empty()) return;
  constexpr const char* path = "/etc/resolv.conf";
  const std::string old_text = read_if_there(path);
  std::string text;
  for (const std::string& address : addresses) text += fmt::format("nameserver {}\n", address);
  for (const std::string_view line : lines_of(old_text)) {
    if (!line.starts_with("nameserver")) text.append(line) += '\n';
  }
  if (text != old_text) replace_system_file(path, text, 0644);
}

void renew_machine_id() {
  constexpr const char* path = "/etc/machine-id";
  constexpr const char* path_for_dbus = "/var/lib/dbus/machine-id";
  const bool is_in_etc = ::access(path, F_OK) == 0;
  // Usually that one is a link to the other.
  const auto for_dbus = stat_at(AT_FDCWD, path_for_dbus, path_for_dbus);
  const bool dbus_has_copy = for_dbus && S_ISREG(for_dbus->st_mode);
  if (!is_in_etc && !dbus_has_copy) return;

  // A machine id is a random UUID, without its dashes. Two of its bytes say that it is random.
  std::array<std::uint8_t, 16> uuid{};
  checked(::getentropy(uuid.data(), uuid.size()), "draw a machine id");
  uuid[6] = (uuid[6] & 0x0FU) | 0x40U;
  uuid[8] = (uuid[8] & 0x3FU) | 0x80U;
  const std::string id = fmt::format("{:02x}", fmt::join(uuid, ""));
  if (is_in_etc) replace_system_file(path, id + '\n', 0444);
  if (dbus_has_copy) replace_system_file(path_for_dbus, id + '\n', 0444);
}

}  // namespace bellhop::agent::machine
