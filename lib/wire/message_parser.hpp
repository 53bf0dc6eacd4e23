#pragma once

#include "wire/message.hpp"

#include <memory>
#include <string_view>

namespace bellhop::wire {

/// Takes the top-level fields of one message as the parser meets them: a key, and then one of the
/// others for its value.
class FieldSink {
 public:
  FieldSink() = default;
  FieldSink(const FieldSink&) = delete;
  FieldSink& operator=(const FieldSink&) = delete;
  virtual ~FieldSink() = default;

  virtual void key(std::string_view name) = 0;
  virtual void string(std::string_view value) = 0;
  virtual void number(std::uint64_t value) = 0;
  virtual void boolean(bool value) = 0;
  virtual void null() = 0;
  virtual void other_value() = 0;

  /// Whether this object is the message's payload, which in a flat message none is.
  virtual bool object() = 0;
};

/// Whether the payload is one field of a message, or the message itself.
enum class Layout : std::uint8_t { nested, flat };

/// Builds only a message's payload, and weighs it as it grows. A DOM parser could not stop building
/// and still find the id to answer `too_large` with.
class MessageParser {
 public:
  explicit MessageParser(Layout layout, json::storage_ptr storage = {});
  MessageParser(const MessageParser&) = delete;
  MessageParser& operator=(const MessageParser&) = delete;
  ~MessageParser();

  /// Sets the weight of `message`, and its payload unless that outweighs `max_weight`. Throws
  /// `malformed` unless the frame is one JSON object.
  void parse(std::string_view frame, std::size_t max_weight, FieldSink& fields, Message& message);

  /// The same for the text of a nested payload alone. Gives false where `parse` would throw.
  bool try_parse_payload(std::string_view text, std::size_t max_weight, Message& message);

 private:
  struct State;

  /// Gives how many bytes were good.
  std::size_t run(std::string_view text, std::size_t max_weight, FieldSink* fields,
                  Message& message, boost::system::error_code& error);

  Layout layout_;
  json::storage_ptr storage_;
  std::unique_ptr<State> state_;
};

}  // namespace bellhop::wire
