#include "exec/start/diagnosis.hpp"

#include "fs/impersonation.hpp"
#include "os/directory.hpp"
#include "os/elf.hpp"
#include "os/file.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <elf.h>
#include <fcntl.h>

#include <climits>
#include <optional>

namespace bellhop::agent::exec {
namespace {

/// As much as the kernel reads of a script.
constexpr std::size_t script_head_bytes = 256;

/// The first of the plan's candidates that is a regular file.
Fd open_program(const SpawnSpec& spec) {
  for (const std::string& program : spec.programs) {
    const std::string path =
        program.starts_with('/') ? program : join_path(spec.directories.front(), program);
    struct stat status{};
    if (::stat(path.c_str(), &status) < 0 || !S_ISREG(status.st_mode)) continue;
    return open_resolving(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  }
  return {};
}

std::string fault_of_script(std::string_view head, int number) {
  const std::string_view line = cut(head, '\n');
  if (line.ends_with('\r'))
    return "it has Windows line ends (CRLF), so its #! line ends in a carriage return";

  std::string_view words = line.substr(2);
  const std::string interpreter(cut_word(words));
  if (interpreter.empty()) return "its #! line names no interpreter";
  const bool is_missing = number == ENOENT && ::access(interpreter.c_str(), F_OK) < 0;
  return fmt::format("its interpreter {} {}", interpreter,
                     is_missing ? "is missing" : "cannot start");
}

std::optional<std::string> fault_of_program(const Fd& file, int number) {
  const std::string head = read_at(file, 0, script_head_bytes, "a program");
  if (head.starts_with("#!")) return fault_of_script(head, number);
  if (head.starts_with("\xEF\xBB\xBF#!")) return "it has a byte order mark before its #! line";
  if (!head.starts_with(ELFMAG)) {
    return number == ENOEXEC ? std::optional("it is neither a program nor a script with a #! line")
                             : std::nullopt;
  }

  if (const auto other = foreign_architecture(file)) return "it is for " + *other;
  const auto loader = number == ENOENT ? loader_of(file) : std::nullopt;
  if (!loader) return std::nullopt;
  return fmt::format("its dynamic loader {} is missing, so it may be built for another C library",
                     *loader);
}

std::optional<std::string> find_fault(const SpawnSpec& spec, int number) try {
  // With the command's own rights, since the answer quotes the file.
  std::optional<Impersonation> as_user;
  if (spec.credentials) as_user.emplace(*spec.credentials, spec.user);
  const Fd file = open_program(spec);
  return file ? fault_of_program(file, number) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // The kernel's own reason will have to do.
}

}  // namespace

Error diagnose_start(const SpawnSpec& spec, int number) {
  const std::string attempt = "run " + spec.arguments.front().substr(0, PATH_MAX);
  const Error plain = Error::from_errno(number, attempt);
  const auto fault =
      number == ENOENT || number == ENOEXEC ? find_fault(spec, number) : std::nullopt;
  if (!fault) return plain.with_field("cmd");
  return Error(Errc::io, fmt::format("{}: {}", attempt, *fault))
      .with_errno_name(plain.errno_name())
      .with_field("cmd");
}

}  // namespace bellhop::agent::exec
