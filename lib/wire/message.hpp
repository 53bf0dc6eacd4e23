#pragma once

#include "support/json_writer.hpp"
#include "support/message_parser.hpp"

#include <bellhop/detail/write_fields.hpp>
#include <bellhop/interceptor.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>

namespace bellhop::wire {

/// Which end of a connection this is.
enum class Role : std::uint8_t { server, client };

using Id = std::variant<std::uint64_t, std::string>;

/// For an error message.
std::string describe(const Id& id);

enum class Type : std::uint8_t {
  request,
  response,
  stream_start,
  data,
  credit,
  end,
  cancel,
  event
};

/// The fields of a message, apart from its payload: the params, the result or the error.
struct Envelope {
  Type type = Type::request;
  std::optional<Id> id = {};
  std::string method = {};
  std::string channel = {};
  std::optional<std::uint64_t> deadline_ms = {};
  std::optional<std::uint64_t> window = {};
  std::optional<std::uint64_t> offset = {};
  std::uint64_t credit = 0;
  bool ok = false;
  bool has_body = false;
  std::shared_ptr<const Metadata> metadata = {};  ///< Null if there is none.
  /// For sending: a body that is not copied or moved, because the sender may need it again.
  std::shared_ptr<const std::string> shared_body = {};
};

/// The payload of a message to send: a tree, which is null if there is none, a struct, or text that
/// a `JsonWriter` wrote.
using Payload = std::variant<const json::value*, detail::FieldsRef, std::string_view>;

/// A message that has arrived.
struct Message : Envelope, ParsedJson {
  Message() noexcept {}  // NOLINT(*-use-equals-default): that would have it zeroed first.

  /// False if the payload would have taken too much memory.
  bool has_payload() const { return payload || !flat_payload.empty(); }

  /// In place of `payload`, in some requests and successful responses: the text of a flat object,
  /// inside the frame. See <bellhop/detail/flat_json.hpp>.
  std::string_view flat_payload;
};

/// In the `features` of a server that takes metadata. An earlier one hangs up on it.
inline constexpr std::string_view metadata_feature = "metadata";

/// Throws `invalid_params` unless a request can carry `metadata`.
void check_metadata(const Metadata& metadata);

/// Appends a message's frame to `out`.
///
/// Throws `too_large`, or `invalid_params` for a payload that JSON cannot carry. Either way `out`
/// is left as it was.
void encode_message(const Envelope& envelope, const Payload& payload, Buffer& out);

}  // namespace bellhop::wire
