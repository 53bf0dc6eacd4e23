#include "wire/text_matcher.hpp"

#include <bellhop/detail/flat_json.hpp>

namespace bellhop::detail {
namespace {

/// For a value that is not a string.
bool match_scalar(wire::TextMatcher& match, FlatField& field) {
  field.text = {};
  if (const bool is_true = match.literal("true"); is_true || match.literal("false")) {
    field.kind = json::kind::bool_;
    field.number = is_true ? 1 : 0;
    return true;
  }
  if (match.literal("null")) {
    field.kind = json::kind::null;
    return true;
  }
  const bool is_negative = match.literal("-");
  std::uint64_t magnitude = 0;
  if (!match.digits(magnitude) || magnitude > INT64_MAX || (is_negative && magnitude == 0)) {
    return false;
  }
  field.kind = json::kind::int64;
  field.number = static_cast<std::int64_t>(magnitude) * (is_negative ? -1 : 1);
  return true;
}

}  // namespace

json::value FlatField::value() const {
  switch (kind) {
    case json::kind::string: return json::string(text);
    case json::kind::int64: return number;
    case json::kind::bool_: return number != 0;
    default: return nullptr;
  }
}

bool FlatReader::match_field(FlatField& field) {
  wire::TextMatcher match(rest_.substr(1));
  if (!match.plain_string(field.name) || !match.literal(":")) return false;
  field.kind = json::kind::string;
  if (!(match.rest().starts_with('"') ? match.plain_string(field.text)
                                      : match_scalar(match, field))) {
    return false;
  }
  rest_ = match.rest();
  separator_ = ',';
  return true;
}

json::value flat_to_tree(std::string_view text) {
  json::object object;
  FlatField field;
  for (FlatReader reader(text); reader.next(field);) object[field.name] = field.value();
  return object;
}

}  // namespace bellhop::detail
