#include "fs/file_call_context.hpp"

#include "os/posix.hpp"
#include "runtime/params.hpp"

#include <linux/openat2.h>

namespace bellhop::agent::fs {

void FileCallContext::begin(std::optional<Impersonation>& impersonation) {
  if (user_ && !has_begun_) {
    Account account = find_account(user_);
    credentials_ = std::move(account.credentials);
    users_home_ = std::move(account.home);
  }
  has_begun_ = true;
  if (credentials_) impersonation.emplace(*credentials_, *user_);
}

std::string FileCallContext::absolute(const Bytes& path, std::string_view field) const {
  return path_from_home(
      path, field, [this] { return users_home_ ? *users_home_ : find_account(std::nullopt).home; });
}

Fd FileCallContext::try_open(const std::string& path, int flags, std::uint64_t resolve) const {
  if (!may_follow_magic_links()) resolve |= RESOLVE_NO_MAGICLINKS;
  return root_.try_open(path, flags, resolve);
}

Fd FileCallContext::open(const std::string& path, int flags) const {
  Fd fd = try_open(path, flags);
  if (!fd) throw_errno("open", path);
  return fd;
}

void FileCallContext::reserve_up_to(std::size_t bytes) {
  if (bytes <= reserved_) return;
  call_.reserve(bytes - reserved_);
  reserved_ = bytes;
}

void FileCallContext::throw_if_cancelled() const {
  if (call_.is_over()) throw Error(Errc::cancelled, "the call was abandoned");
}

}  // namespace bellhop::agent::fs
