#pragma once

#include "support/message_parser.hpp"

#include <boost/json/object.hpp>

namespace bellhop::agent::compat {

/// The envelope fields of an `op` or `t` message, in which they stand beside the params. They give
/// its method, its id and the size of its trailer, even if the params are too large to parse.
class FlatHeader final : private FieldSink {
 public:
  /// Parses `frame` into `message`, all of it as the payload. Throws as `MessageParser` does.
  FlatHeader(MessageParser& parser, std::string_view frame, std::size_t max_weight,
             ParsedJson& message);

  bool has(std::string_view name) const { return fields_.contains(name); }

  bool is_given(std::string_view name) const { return has(name) && !fields_.at(name).is_null(); }

  // These give nothing for a field that is missing, or of another type.
  std::optional<std::string_view> text(std::string_view name) const;
  std::optional<std::uint64_t> count(std::string_view name) const;

  /// Null if there is none. Throws `malformed` for what the native envelope would not take.
  json::value id() const;

 private:
  void key(std::string_view name) override;
  void string(std::string_view value) override;
  void number(std::uint64_t value) override;
  void boolean(bool /*value*/) override { other_value(); }
  void null() override {}
  void other_value() override;
  ObjectUse object() override;

  json::object fields_;
  json::value* field_ = nullptr;
};

}  // namespace bellhop::agent::compat
