#pragma once

#include "wire/message.hpp"

#include <memory>

namespace bellhop::wire {

/// Turns the text of a frame into a `Message`.
///
/// A server refuses an envelope field that it does not know. A client ignores one, so that it works
/// with a later server. A server's payloads are built in an arena, since handlers get copies. A
/// client's are built on the heap, since its callers keep them.
class MessageDecoder {
 public:
  explicit MessageDecoder(Role role);
  MessageDecoder(const MessageDecoder&) = delete;
  MessageDecoder& operator=(const MessageDecoder&) = delete;
  ~MessageDecoder();

  /// Fills a new `message`. It leaves out a payload that weighs more than `max_weight`.
  ///
  /// Throws `malformed` or `unsupported_version`. `message` then holds the id, if there was one.
  void decode(std::string_view frame, std::size_t max_weight, Message& message);

  /// Frees what `decode` built. Neither that payload nor a copy of it may be used again.
  void release_payload();

 private:
  struct Arena;

  Role role_;
  std::unique_ptr<Arena> arena_;
  MessageParser parser_;
};

}  // namespace bellhop::wire
