#pragma once

#include "support/fd.hpp"

#include <bellhop/namespaces.hpp>

#include <boost/asio/generic/stream_protocol.hpp>

namespace bellhop::transport {

using Socket = asio::generic::stream_protocol::socket;

inline Socket adopt_socket(const asio::any_io_executor& executor, int family, Fd fd) {
  Socket socket(executor, asio::generic::stream_protocol(family, 0), fd.get());
  fd.release();
  return socket;
}

}  // namespace bellhop::transport
