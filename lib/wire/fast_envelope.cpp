#include "wire/fast_envelope.hpp"

#include "wire/text_matcher.hpp"

#include <bellhop/limits.hpp>

namespace bellhop::wire {
namespace {

template <class Number>
bool match_number(TextMatcher& match, std::optional<Number>& into) {
  std::uint64_t value = 0;
  if (!match.digits(value) || value > limits::max_integer) return false;
  into.emplace(value);
  return true;
}

bool match_request(TextMatcher& match, Envelope& envelope) {
  std::string_view method;
  const bool matches =
      match.literal(R"({"v":1,"type":"request","id":)") && match_number(match, envelope.id) &&
      match.literal(R"(,"method":)") && match.plain_string(method) &&
      (!match.literal(R"(,"deadline_ms":)") || match_number(match, envelope.deadline_ms)) &&
      match.literal(R"(,"params":)");
  envelope.method += method;
  return matches;
}

bool match_response(TextMatcher& match, Envelope& envelope) {
  envelope.type = Type::response;
  envelope.ok = true;
  return match.literal(R"({"v":1,"type":"response","id":)") && match_number(match, envelope.id) &&
         match.literal(R"(,"ok":true,"result":)");
}

}  // namespace

std::optional<std::string_view> match_fast_envelope(std::string_view frame, Role reader,
                                                    Envelope& envelope) {
  if (!frame.ends_with('}')) return std::nullopt;
  TextMatcher match(frame.substr(0, frame.size() - 1));
  const bool matches =
      reader == Role::server ? match_request(match, envelope) : match_response(match, envelope);
  return matches ? std::optional(match.rest()) : std::nullopt;
}

}  // namespace bellhop::wire
