#pragma once

#include "wire/message.hpp"

#include <functional>

namespace bellhop::rpc {

class Connection;

/// Where a call's messages go: to a connection, or straight to a caller in this process.
class MessageSink {
 public:
  MessageSink() = default;
  MessageSink(const MessageSink&) = delete;
  MessageSink& operator=(const MessageSink&) = delete;
  virtual ~MessageSink() = default;

  /// `on_written` may be empty. See `SendQueue::push`.
  void send(const wire::Envelope& envelope, const wire::Payload& payload = {},
            std::string&& body = {}, std::function<void()>&& on_written = {}) {
    push(envelope, payload, std::move(body), std::move(on_written));
  }

  /// How many bytes of `data` a stream may send now. If none, it is told when to ask again.
  virtual std::size_t ask_for_room(const wire::Id& id) = 0;

  /// Null unless the messages go to a connection. Only a connection takes pipes, bare frames,
  /// and a payload that is not a tree.
  virtual Connection* connection() { return nullptr; }

 private:
  virtual void push(const wire::Envelope& envelope, const wire::Payload& payload,
                    std::string&& body, std::function<void()>&& on_written) = 0;
};

}  // namespace bellhop::rpc
