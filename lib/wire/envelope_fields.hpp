#pragma once

#include "wire/message.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bellhop::wire {

std::string_view name_of(Type type);

/// Collects the fields of a message's envelope from the parser. It validates them together at the
/// end, when the version and the id are known.
class EnvelopeFields final : public FieldSink {
 public:
  enum class Field : std::uint8_t {
    v,
    type,
    id,
    method,
    params,
    result,
    ok,
    error,
    deadline_ms,
    window,
    body,
    channel,
    offset,
    bytes,
    metadata,
    unknown,
  };

  EnvelopeFields(Role role, Envelope& envelope) : role_(role), envelope_(&envelope) {}

  void key(std::string_view name) override;
  void string(std::string_view value) override;
  void number(std::uint64_t value) override;
  void boolean(bool value) override;
  void null() override;
  void other_value() override;
  ObjectUse object() override;
  void object_end() override { is_in_metadata_ = false; }

  /// Throws `unsupported_version` or `malformed`.
  void validate() const;

 private:
  void note_error(std::string complaint);

  void add_metadata(std::string_view value);

  Role role_;
  Envelope* envelope_;
  Field field_ = Field::unknown;
  unsigned seen_ = 0;
  std::optional<std::uint64_t> version_;
  std::string first_error_;

  bool is_in_metadata_ = false;
  std::shared_ptr<Metadata> metadata_;
  std::string metadata_name_;
  std::size_t metadata_bytes_ = 0;
};

}  // namespace bellhop::wire
