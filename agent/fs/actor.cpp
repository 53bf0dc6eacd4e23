#include "fs/actor.hpp"

#include "os/posix.hpp"

#include <linux/openat2.h>

namespace bellhop::agent::fs {

void Actor::begin(std::optional<Impersonation>& impersonation) {
  if (user_ && !has_begun_) credentials_ = find_account(user_).credentials;
  has_begun_ = true;
  if (credentials_) impersonation.emplace(*credentials_, *user_);
}

Fd Actor::try_open(const std::string& path, int flags, std::uint64_t resolve) const {
  if (!may_follow_magic_links()) resolve |= RESOLVE_NO_MAGICLINKS;
  return root_.try_open(path, flags, resolve);
}

Fd Actor::open(const std::string& path, int flags) const {
  Fd fd = try_open(path, flags);
  if (!fd) throw_errno("open", path);
  return fd;
}

void Actor::reserve_up_to(std::size_t bytes) {
  if (bytes <= reserved_) return;
  call_.reserve(bytes - reserved_);
  reserved_ = bytes;
}

void Actor::require_wanted() const {
  if (call_.is_over()) throw Error(Errc::cancelled, "the call was abandoned");
}

}  // namespace bellhop::agent::fs
