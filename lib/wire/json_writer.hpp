#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/json/value.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace bellhop::wire {

/// Appends JSON to a buffer.
///
/// Boost.JSON's serializer writes invalid UTF-8 and NaN as they come. The peer would hang up on
/// those, and on deep nesting, at the cost of every other call; this throws `invalid_params`.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  void raw(std::string_view text) { out_ += text; }
  void number(std::uint64_t value);
  void string(std::string_view text);

  /// `depth` is how many objects and arrays are open around it.
  void value(const json::value& value, std::size_t depth);

 private:
  void object(const json::object& object, std::size_t depth);
  void array(const json::array& array, std::size_t depth);
  [[noreturn]] void reject(std::string_view complaint) const;

  std::string& out_;
  std::string_view field_;  // The payload's top-level key that is being written.
};

}  // namespace bellhop::wire
