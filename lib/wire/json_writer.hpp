#pragma once

#include "wire/frame.hpp"
#include "wire/message.hpp"

#include <boost/json/value.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace bellhop::wire {

/// How many bytes JSON's escapes add to a text, or to all the strings in a value.
std::size_t escape_overhead(std::string_view text);
std::size_t escape_overhead_in(const json::value& value);

/// Appends JSON to a buffer.
///
/// Boost.JSON's serializer writes invalid UTF-8 and NaN as they come. The peer would hang up on
/// those, and on deep nesting, at the cost of every other call; this throws `invalid_params`.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out), max_size_(out.size() + max_frame_bytes) {}

  void raw(std::string_view text) { out_ += text; }
  void number(std::uint64_t value);
  void string(std::string_view text);
  void id(const Id& id);

  /// Begins a field of the object that is open, after a comma if it is not the first.
  JsonWriter& key(std::string_view name);

  /// `depth` is how many objects and arrays are open around it.
  void value(const json::value& value, std::size_t depth);

 private:
  void object(const json::object& object, std::size_t depth);
  void array(const json::array& array, std::size_t depth);
  [[noreturn]] void reject(std::string_view complaint) const;

  std::string& out_;
  std::size_t max_size_;
  std::string_view field_;  // The payload's top-level key that is being written.
};

/// Appends a frame that holds what `write` gives its `JsonWriter`. If that throws, or is too large
/// for a frame, `out` is left as it was.
template <class Write>
void append_message(std::string& out, Write write) {
  const std::size_t start = out.size();
  try {
    out.append(header_bytes, '\0');
    JsonWriter writer(out);
    write(writer);
    std::ranges::copy(frame_header(out.size() - start - header_bytes, "the message"), &out[start]);
  } catch (...) {
    out.resize(start);
    throw;
  }
}

}  // namespace bellhop::wire
