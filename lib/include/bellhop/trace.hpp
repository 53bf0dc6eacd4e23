#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

namespace bellhop {

/// A message on a client's connection, for `ConnectOptions::trace`.
struct TracedMessage {
  bool is_sent = false;

  /// As it is on the wire, so it may hold secrets, and from a server, anything at all. It is valid
  /// only during the callback.
  std::string_view text;

  /// The size of the body that follows it, if one does.
  std::optional<std::size_t> body_bytes = {};
};

using Trace = std::function<void(const TracedMessage& message)>;

}  // namespace bellhop
