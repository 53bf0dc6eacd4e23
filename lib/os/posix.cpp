#include "os/posix.hpp"

#include "os/fd.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace bellhop {
namespace {

void wait_until_writable(int fd) {
  pollfd writable{fd, POLLOUT, 0};
  ::poll(&writable, 1, -1);
}

}  // namespace

void throw_errno(std::string_view action, std::string_view subject) {
  const int number = errno;
  if (subject.empty()) throw Error::from_errno(number, action);
  throw Error::from_errno(number, fmt::format("{} {}", action, subject));
}

std::optional<std::string> read_to_end(int fd, std::size_t maximum, std::string_view subject) {
  std::string bytes;
  std::array<char, 4096> buffer{};
  while (const ssize_t count = ::read(fd, buffer.data(), buffer.size())) {
    if (count < 0 && errno == EINTR) continue;
    bytes.append(buffer.data(), static_cast<std::size_t>(checked(count, "read", subject)));
    if (bytes.size() > maximum) return std::nullopt;
  }
  return bytes;
}

void write_all(int fd, std::string_view bytes, std::string_view subject) {
  write_consuming(fd, bytes, subject);
}

void write_consuming(int fd, std::string_view& bytes, std::string_view subject) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {  // Another program that shares it has made it non-blocking.
      wait_until_writable(fd);
    } else if (errno != EINTR) {
      throw_errno("write", subject);
    }
  }
}

bool send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      wait_until_writable(socket);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

void write_new_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const Fd file(
      checked(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), "create", path));
  try {
    write_all(file.get(), bytes, path);
    checked(::fsync(file.get()), "write", path);
  } catch (const Error&) {
    ::unlink(path.c_str());
    throw;
  }
}

void make_directories(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw Error::from_errno(error.value(), "create " + path);
}

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  // NOLINTNEXTLINE(*-const-cast): `execve` only reads them.
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

bool kernel_is_at_least(const char* version) {
  utsname system{};
  return ::uname(&system) == 0 && ::strverscmp(system.release, version) >= 0;
}

std::string_view environment_variable(const char* name) {
  const char* value = ::secure_getenv(name);
  return value != nullptr ? value : "";
}

void reserve_standard_descriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Each open takes the lowest free number. A bare image may have no /dev/null.
    if (::fcntl(fd, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) ::open("/", O_RDONLY);
  }
}

void keep_standard_descriptors_closed() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // A descriptor of a symbolic link itself can be neither read, written nor opened again. Without
    // /proc, there is no name to open it by.
    if (::fcntl(fd, F_GETFD) < 0 && ::open("/proc/self", O_PATH | O_NOFOLLOW) < 0)
      ::open("/", O_PATH);
  }
}

}  // namespace bellhop
