#include "command/standard_streams.hpp"

#include "os/directory.hpp"
#include "os/overwrite.hpp"
#include "os/posix.hpp"
#include "support/number.hpp"

#include <bellhop/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>

#include <climits>

namespace bellhop::command {
namespace {

/// `direction` is O_RDONLY or O_WRONLY.
void require_open_for(int direction, int descriptor, const std::string& name) {
  const std::string attempt = (direction == O_RDONLY ? "read " : "write ") + name;
  const int flags = ::fcntl(descriptor, F_GETFL);
  if (flags < 0 || (flags & O_PATH) != 0) throw Error(Errc::io, attempt + ": it is closed");
  if ((flags & O_ACCMODE) != direction && (flags & O_ACCMODE) != O_RDWR)
    throw Error::from_errno(EBADF, attempt);

  struct stat status{};
  checked(::fstat(descriptor, &status), attempt);
  if (S_ISDIR(status.st_mode)) throw Error::from_errno(EISDIR, attempt);
}

std::optional<int> descriptor_named(std::string_view name) {
  if (name == "/dev/stdin") return STDIN_FILENO;
  if (name == "/dev/stdout") return STDOUT_FILENO;
  if (name == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (name.starts_with(folder))
      return parse_number<unsigned>(name.substr(folder.size()), INT_MAX);
  }
  return std::nullopt;
}

Fd copy_of(int direction, int descriptor, const std::string& name) {
  require_open_for(direction, descriptor, name);
  return Fd(checked(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "open", name));
}

bool is_stream(const struct stat& status) {
  return S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode);
}

}  // namespace

void require_standard_input() { require_open_for(O_RDONLY, STDIN_FILENO, "standard input"); }

void require_standard_output() { require_open_for(O_WRONLY, STDOUT_FILENO, "standard output"); }

bool is_input_stream(const std::string& operand) {
  struct stat status{};
  return operand == "-" || descriptor_named(operand) ||
         (::stat(operand.c_str(), &status) == 0 && is_stream(status));
}

/// Never through a link, which may be one that the guest left in an earlier pull.
bool is_output_stream(const std::string& operand) {
  struct stat status{};
  return operand == "-" || descriptor_named(operand) ||
         (::lstat(operand.c_str(), &status) == 0 && is_stream(status));
}

std::optional<Fd> open_input_stream(const std::string& operand) {
  if (operand == "-") return copy_of(O_RDONLY, STDIN_FILENO, "standard input");
  if (const auto descriptor = descriptor_named(operand))
    return copy_of(O_RDONLY, *descriptor, operand);

  if (!is_input_stream(operand)) return std::nullopt;
  // Without waiting for a FIFO's writer, so that --timeout bounds that wait too.
  return Fd(checked(::open(operand.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), "open",
                    operand));
}

std::optional<Fd> open_output_stream(const std::string& operand) {
  if (operand == "-") return copy_of(O_WRONLY, STDOUT_FILENO, "standard output");
  if (const auto descriptor = descriptor_named(operand))
    return copy_of(O_WRONLY, *descriptor, operand);

  struct stat status{};
  if (::lstat(operand.c_str(), &status) < 0 || !is_stream(status)) return std::nullopt;
  struct stat directory{};
  checked(::stat((split_path(operand).parent + ".").c_str(), &directory), "open", operand);
  if (may_be_planted(directory, status)) {
    throw Error::from_errno(EACCES, "write another user's " + operand + " in a sticky directory");
  }
  return Fd(checked(::open(operand.c_str(), O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC), "open",
                    operand));
}

}  // namespace bellhop::command
