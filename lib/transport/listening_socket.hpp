#pragma once

#include "support/fd.hpp"

#include <bellhop/listener.hpp>

#include <sys/stat.h>

#include <optional>

namespace bellhop::transport {

/// What a `Listener` holds.
class ListeningSocket {
 public:
  ListeningSocket(Address address, const ListenOptions::Values& options);
  ListeningSocket(const ListeningSocket&) = delete;
  ListeningSocket& operator=(const ListeningSocket&) = delete;
  ~ListeningSocket();

  const Address& address() const { return address_; }
  Fd take_descriptor() { return std::move(fd_); }

 private:
  Address address_;
  Fd fd_;
  std::optional<struct stat> file_;  // The socket file that this one made.
};

}  // namespace bellhop::transport
