#pragma once

#include <bellhop/detail/buffer.hpp>
#include <bellhop/limits.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <cstdint>
#include <string_view>

namespace bellhop {

using detail::Buffer;

/// How many bytes JSON's escapes add to a text, or to all the strings in a value.
std::size_t escape_overhead(std::string_view text);
std::size_t escape_overhead_in(const json::value& value);

/// Appends JSON to a buffer.
///
/// Boost.JSON's serializer writes invalid UTF-8 and NaN as they come. The peer would hang up on
/// those, and on deep nesting, at the cost of every other call; this throws `invalid_params`.
class JsonWriter {
 public:
  explicit JsonWriter(Buffer& out) : out_(out), max_size_(out.size() + limits::max_frame_bytes) {}

  [[gnu::always_inline]] void raw(std::string_view text) { out_.append(text); }
  void number(std::uint64_t value);
  void string(std::string_view text);

  /// Begins a field of the object that is open, after a comma if it is not the first.
  JsonWriter& key(std::string_view name);
  /// The same for a top-level field of a payload, which an error then names.
  JsonWriter& payload_key(std::string_view name) { return key(field_ = name); }

  /// `depth` is how many objects and arrays are open around it.
  void value(const json::value& value, std::size_t depth);

 private:
  template <class Integer>
  void integer(Integer value);
  template <class Source>
  void serialize(Source source);
  void object(const json::object& object, std::size_t depth);
  void array(const json::array& array, std::size_t depth);
  [[noreturn]] void reject(std::string_view complaint) const;

  Buffer& out_;
  std::size_t max_size_;
  std::string_view field_;  // The payload's top-level key that is being written.
};

}  // namespace bellhop
