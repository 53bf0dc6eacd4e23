#include "update/manifest.hpp"

#include "os/directory.hpp"
#include "os/posix.hpp"
#include "os/trust.hpp"
#include "status/build_identity.hpp"
#include "support/sha256.hpp"
#include "support/words.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/stat.h>

namespace bellhop::agent::update {
namespace {

/// The running binary's line gets the new hash. The lines of other files stay.
std::string with_new_hash(std::string_view old_text, const std::string& exe_name,
                          const std::string& sha256) {
  const std::optional<std::string> running = status::hash_own_binary();
  std::string text;
  bool is_listed = false;
  for (const std::string_view line : lines_of(old_text)) {
    std::string_view rest = line;
    const auto digest = Sha256::parse(cut_word(rest));
    const bool is_replaced = digest && (digest == running || trim(rest) == exe_name);
    text += fmt::format("{}\n", is_replaced ? sha256 + std::string(rest) : line);
    is_listed = is_listed || is_replaced;
  }
  return is_listed ? text : text + fmt::format("{}  {}\n", sha256, exe_name);
}

}  // namespace

NewManifest::NewManifest(const std::string& exe_path, const std::string& sha256) {
  if (status::check_manifest(exe_path, sha256) != BuildIdentity::fingerprint_mismatch) return;
  const std::optional<status::BuildManifest> old = status::find_manifest(exe_path);
  if (!old) return;

  auto [folder, name] = split_path(old->path);
  // One beside the binary comes first, and an update has already found that directory writable.
  if (why_untrusted(folder) || ::access(folder.c_str(), W_OK) < 0)
    folder = split_path(exe_path).parent;
  name_ = std::move(name);
  const std::string path = folder + name_;
  directory_ =
      Fd(checked(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), "open", folder));

  const int file = new_file_.emplace(directory_.get(), name_, path).file().get();
  write_all(file, with_new_hash(old->text, split_path(exe_path).name, sha256), path);
  checked(::fchmod(file, 0644), "write", path);
  checked(::fsync(file), "write", path);
}

void NewManifest::publish() {
  if (new_file_) new_file_->publish(directory_.get(), name_);
}

}  // namespace bellhop::agent::update
