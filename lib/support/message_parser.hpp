#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace bellhop {

/// Receives the top-level fields of one message as the parser meets them: a key, and then one of
/// the other calls for its value.
class FieldSink {
 public:
  /// What the parser is to do with a field whose value is an object.
  enum class ObjectUse : std::uint8_t {
    skip,
    payload,  ///< Build it as the message's payload.
    fields,   ///< Pass its fields to this sink too, and then call `object_end`.
  };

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
  virtual ObjectUse object() = 0;
  virtual void object_end() {}
};

/// Whether the payload is one field of a message, or the whole message.
enum class Layout : std::uint8_t { nested, flat };

/// The part of a message that is built as a tree.
struct ParsedJson {
  /// It is always an object. It is absent if it would have taken too much memory.
  std::optional<json::value> payload;
  /// About how much memory the payload takes once parsed, which can be fifty times its text.
  std::size_t weight = 0;
};

/// Parses a JSON message in bounded memory. It builds only the payload, and stops building once
/// that is too large. A DOM parser could not do so and still find the id to send the error to.
class MessageParser {
 public:
  explicit MessageParser(Layout layout, json::storage_ptr storage = {});
  MessageParser(const MessageParser&) = delete;
  MessageParser& operator=(const MessageParser&) = delete;
  ~MessageParser();

  /// Sets the weight of `parsed`, and its payload unless that weighs more than `max_weight`. Throws
  /// `malformed` unless the frame is one JSON object.
  void parse(std::string_view frame, std::size_t max_weight, FieldSink& fields, ParsedJson& parsed);

  /// The same for the text of a nested payload alone. Gives false where `parse` would throw.
  bool try_parse_payload(std::string_view text, std::size_t max_weight, ParsedJson& parsed);

 private:
  struct State;

  /// Gives how many bytes were valid.
  std::size_t run(std::string_view text, std::size_t max_weight, FieldSink* fields,
                  ParsedJson& parsed, boost::system::error_code& error);

  Layout layout_;
  json::storage_ptr storage_;
  std::unique_ptr<State> state_;
};

}  // namespace bellhop
