#include "wire/error.hpp"

#include "support/encoding.hpp"

#include <bellhop/codec.hpp>

namespace bellhop::wire {

json::value encode_error(const Error& error, std::size_t message_bytes) {
  json::object object;
  object["code"] = excerpt(error.name());
  object["message"] =
      excerpt(error.message().empty() ? error.name() : error.message(), message_bytes);
  if (!error.errno_name().empty()) object["errno"] = excerpt(error.errno_name());
  if (!error.field().empty()) object["field"] = excerpt(error.field());
  if (error.asks_for_retry()) object["retry"] = true;
  return object;
}

Error decode_error(const json::object& object) {
  const auto text = [&](std::string_view key, std::size_t maximum) {
    const json::value* value = object.if_contains(key);
    return value != nullptr && value->is_string() ? excerpt(value->get_string(), maximum) : "";
  };
  const std::string name = text("code", 128);
  if (name.empty()) throw Error(Errc::malformed, "an error has no `code`");
  return Error(name, text("message", 2 * max_message_bytes))
      .with_errno_name(text("errno", 128))
      .with_field(text("field", 128))
      .with_delivery(Delivery::answered);
}

bool asks_for_retry(const json::object& object) {
  const json::value* retry = object.if_contains("retry");
  return retry != nullptr && *retry == true;
}

}  // namespace bellhop::wire

boost::json::value bellhop::error_to_json(const Error& error) { return wire::encode_error(error); }
