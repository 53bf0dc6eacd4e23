#pragma once

#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <sys/types.h>

#include <cerrno>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellhop {

/// Throws `errno` as an `Error` that reads "`action` `subject`: the reason".
[[noreturn]] void throw_errno(std::string_view action, std::string_view subject = {});

/// Passes on the result of a system call, or throws if it is negative.
template <class Result>
Result checked(Result result, std::string_view action, std::string_view subject = {}) {
  if (result < 0) throw_errno(action, subject);
  return result;
}

/// Such a failure says nothing about the file that was to be opened.
inline bool is_out_of_descriptors(int number) { return number == EMFILE || number == ENFILE; }
inline bool is_out_of_descriptors(const Error& error) {
  return error.errno_name() == "EMFILE" || error.errno_name() == "ENFILE";
}

/// Reads a file or a pipe to its end, however long that blocks. Gives nothing if it holds over
/// `maximum` bytes.
std::optional<std::string> read_to_end(int fd, std::size_t maximum, std::string_view subject);

/// Writes all of `bytes`, however long that blocks. `subject` names the file in an error.
void write_all(int fd, std::string_view bytes, std::string_view subject);

/// The same, and if it throws, `bytes` is what was not written.
void write_consuming(int fd, std::string_view& bytes, std::string_view subject);

/// Sends all of `bytes` on a socket, however long that blocks. Gives false, with no SIGPIPE, if it
/// takes no more.
bool send_all(int socket, std::string_view bytes);

/// Creates a file and syncs it, or throws and leaves none. It never replaces one.
void write_new_file(const std::string& path, std::string_view bytes, mode_t mode);

/// As `mkdir -p`.
void make_directories(const std::string& path);

/// The null-terminated array of pointers that `execve` takes.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

/// `version` is such as "6.5" or "6.12.92".
bool kernel_is_at_least(const char* version);

/// Empty if it is unset.
std::string_view environment_variable(const char* name);

/// Opens whichever of descriptors 0, 1 and 2 is closed, so that no socket ever takes its place.
void reserve_standard_descriptors();

/// The same, with descriptors that fail as closed ones do, also through a name like /dev/stdin.
void keep_standard_descriptors_closed();

}  // namespace bellhop
