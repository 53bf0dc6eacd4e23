#pragma once

#include "wire/message.hpp"
#include "wire/native_dialect.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bellhop::wire {

std::string_view name_of(Type type);

/// The rules of the native envelope. It judges a message's fields together at the end, when the
/// version and the id are known.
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
    unknown,
  };

  EnvelopeFields(Role role, Envelope& envelope) : role_(role), envelope_(&envelope) {}

  void key(std::string_view name) override;
  void string(std::string_view value) override;
  void number(std::uint64_t value) override;
  void boolean(bool value) override;
  void null() override;
  void other_value() override;
  bool object() override;

  /// Throws `unsupported_version` or `malformed`.
  void validate() const;

 private:
  void note_error(std::string complaint);

  Role role_;
  Envelope* envelope_;
  Field field_ = Field::unknown;
  unsigned seen_ = 0;
  std::optional<std::uint64_t> version_;
  std::string first_error_;
};

}  // namespace bellhop::wire
