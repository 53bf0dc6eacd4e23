#include "update/staged_binary.hpp"

#include "os/directory.hpp"
#include "os/elf.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "os/trust.hpp"
#include "os/xattrs.hpp"
#include "runtime/own_path.hpp"
#include "startup/handover.hpp"
#include "update/manifest.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>
#include <tuple>

namespace bellhop::agent::update {
namespace {

constexpr std::string_view staged_prefix = ".bellhop-update-";

/// Whether it is an agent that can be tried, as far as that shows without running it.
bool knows_of_trials(const Fd& program) {
  constexpr std::size_t step = 256 << 10;
  const std::string_view mark = trial_variable;
  for (std::uint64_t offset = 0;; offset += step) {
    const std::string bytes = read_at(program, offset, step + mark.size(), "the binary");
    if (bytes.find(mark) != std::string::npos) return true;
    if (bytes.size() <= step) return false;
  }
}

std::string own_path() {
  std::string path = own_binary_path();
  if (path.empty()) throw Error(Errc::unsupported, "an update needs /proc, to find the binary");
  if (!knows_of_trials(open_running_program())) {  // As when a loader was run by its own name.
    throw Error(Errc::unsupported,
                fmt::format("this process runs {}, which is not the agent", path));
  }
  // As after a package's upgrade, which has put another file there.
  constexpr std::string_view mark = " (deleted)";
  if (path.ends_with(mark) && ::access(path.c_str(), F_OK) < 0)
    path.resize(path.size() - mark.size());
  return path;
}

}  // namespace

StagedBinary::StagedBinary(const methods::UpdateParams& params)
    : params_(params), path_(own_path()), check_(path_, params.size, params.sha256) {
  const std::string folder = path_.parent_path();
  checked(::lstat(path_.c_str(), &old_), "replace", path_.native());
  if (const auto reason = why_untrusted(path_)) {
    throw Error(Errc::permission_denied, "another user could swap the new binary: " + *reason);
  }
  directory_ =
      Fd(checked(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open", folder));
  remove_abandoned_binaries();
  new_file_.emplace(directory_.get(), path_.filename(), path_);
}

StagedBinary::~StagedBinary() {
  if (!staged_.empty()) ::unlink(staged_.c_str());
}

void StagedBinary::add(std::string_view bytes) {
  check_.add(bytes);
  write_all(new_file_->file().get(), bytes, path_.native());
}

std::string StagedBinary::stage() {
  check_.finish();
  require_native_program(new_file_->file(), "the new binary");
  if (!knows_of_trials(new_file_->file())) {
    throw Error(Errc::unsupported, "the new binary is not a Bellhop agent");
  }

  const int file = new_file_->file().get();
  if (::geteuid() == 0) checked(::fchown(file, old_.st_uid, old_.st_gid), "write", path_.native());
  // Its security label, mostly. A binary that cannot have it is still to be installed.
  std::ignore = copy_xattrs(open_running_program(), new_file_->file(), XattrScope::for_new_contents,
                            path_.native());
  checked(::fchmod(file, (old_.st_mode & ACCESSPERMS) | S_IXUSR), "write", path_.native());
  checked(::fsync(file), "write", path_.native());

  // Through a descriptor that only reads, since the kernel runs no file that is open for writing.
  staged_lock_ = open_resolving(AT_FDCWD, path_through_proc(new_file_->file()), O_RDONLY);
  ::flock(new_file_->file().get(), LOCK_UN);
  ::flock(staged_lock_.get(), LOCK_SH | LOCK_NB);

  const std::string name = fmt::format("{}{}", staged_prefix, ::getpid());
  new_file_->publish(directory_.get(), name);
  staged_ = path_.parent_path() / name;
  new_file_.reset();
  return staged_;
}

std::string StagedBinary::install() {
  NewManifest manifest(path_, *Sha256::parse(params_.sha256));
  checked(::rename(staged_.c_str(), path_.c_str()), "replace", path_.native());
  staged_.clear();
  ::fsync(directory_.get());  // If that fails, a power cut brings the old one back, whole.
  try {
    manifest.publish();
  } catch (const Error&) {  // NOLINT(*-empty-catch): it is too late to fail, and `status` shows it.
  }
  return path_;
}

void remove_abandoned_binaries() try {
  const std::string folder = split_path(own_binary_path()).parent;
  DirectoryReader reader(open_resolving(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY), folder);
  while (const auto name = reader.next()) {
    if (name->starts_with(staged_prefix))
      remove_if_abandoned(reader.fd(), std::string(*name).c_str());
  }
} catch (const Error&) {  // NOLINT(*-empty-catch): then no update can have left one there.
}

}  // namespace bellhop::agent::update
