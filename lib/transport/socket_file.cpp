#include "transport/socket_file.hpp"

#include "os/endpoint.hpp"
#include "os/posix.hpp"

#include <fcntl.h>

namespace bellhop::transport {
namespace {

void remove_stale_socket(const std::string& path, const Endpoint& endpoint) {
  const auto file = try_lstat(path);
  if (!file) return;
  if (!S_ISSOCK(file->st_mode)) {
    throw Error(Errc::already_exists, fmt::format("{} exists and is not a socket", path));
  }
  const Fd probe = endpoint.open_socket();
  if (::connect(probe.get(), endpoint.data(), endpoint.size()) == 0 || errno == EAGAIN) {
    throw Error(Errc::already_exists, fmt::format("another server is listening on {}", path));
  }
  if (errno != ECONNREFUSED) throw_errno("probe", path);
  checked(::unlink(path.c_str()), "remove the stale socket", path);
}

}  // namespace

std::optional<struct stat> try_lstat(const std::string& path) {
  struct stat file{};
  if (::lstat(path.c_str(), &file) < 0) return std::nullopt;
  return file;
}

SocketFile::SocketFile(const Fd& socket, const Address& address) : path_(address.path()) {
  const Endpoint endpoint(address);
  remove_stale_socket(path_, endpoint);
  // Linux gives the file the socket's mode, so there is no moment at which it is open to all.
  checked(::fchmod(socket.get(), 0600), "set the mode of", address.str());
  checked(::bind(socket.get(), endpoint.data(), endpoint.size()), "bind", address.str());
  made_ = try_lstat(path_);
}

SocketFile::SocketFile(const Address& address) : path_(address.path()), made_(try_lstat(path_)) {}

SocketFile::~SocketFile() {
  if (is_still_ours()) ::unlink(path_.c_str());  // A successor may have taken the name.
}

void SocketFile::set_access(mode_t mode, std::optional<gid_t> group) const {
  if (group && ::lchown(path_.c_str(), static_cast<uid_t>(-1), *group) < 0) {
    throw_errno(fmt::format("give group {} the socket", *group), path_);
  }
  if (made_ && (made_->st_mode & ALLPERMS) == mode) return;
  if (::fchmodat(AT_FDCWD, path_.c_str(), mode, AT_SYMLINK_NOFOLLOW) == 0) return;
  // Not following a link takes /proc, which a bare image may lack.
  if (!is_still_ours() || ::chmod(path_.c_str(), mode) < 0) throw_errno("set the mode of", path_);
}

bool SocketFile::is_still_ours() const {
  const auto now = try_lstat(path_);
  return made_ && now && S_ISSOCK(now->st_mode) && now->st_dev == made_->st_dev &&
         now->st_ino == made_->st_ino;
}

}  // namespace bellhop::transport
