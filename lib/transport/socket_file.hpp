#pragma once

#include "os/fd.hpp"

#include <bellhop/address.hpp>

#include <sys/stat.h>

#include <optional>

namespace bellhop::transport {

/// The file of a Unix socket that this process bound. The destructor removes it.
class SocketFile {
 public:
  /// Binds `socket`, in place of a stale file but of no other, with mode 0600 at most.
  SocketFile(const Fd& socket, const Address& address);

  /// Takes over the file that this process bound before an `execve`.
  explicit SocketFile(const Address& address);
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  ~SocketFile();

  void set_access(mode_t mode, std::optional<gid_t> group) const;
  bool is_still_ours() const;

 private:
  std::string path_;
  std::optional<struct stat> made_;
};

/// `lstat`, or nothing if that fails.
std::optional<struct stat> try_lstat(const std::string& path);

}  // namespace bellhop::transport
