#include "wire/fast_envelope.hpp"

#include "support/encoding.hpp"

#include <bellhop/limits.hpp>

#include <charconv>

namespace bellhop::wire {
namespace {

/// Each step takes what it matches off the front, and says whether there was any.
class Matcher {
 public:
  explicit Matcher(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }

  // Inlined, since the compiler then compares a known text without calling `memcmp`.
  [[gnu::always_inline]] bool literal(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  template <class Into>
  bool number(std::optional<Into>& into) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    const auto digits = static_cast<std::size_t>(end - rest_.data());
    if (error != std::errc() || value > limits::max_integer || (digits > 1 && rest_[0] == '0'))
      return false;
    rest_.remove_prefix(digits);
    into = value;
    return true;
  }

  bool text_before_quote(std::string& into) {
    const std::string_view text = rest_.substr(0, rest_.find('"'));
    rest_.remove_prefix(text.size());
    into = text;
    return is_plain(text) && literal("\"");
  }

 private:
  std::string_view rest_;
};

bool match_request(Matcher& match, Envelope& envelope) {
  return match.literal(R"({"v":1,"type":"request","id":)") && match.number(envelope.id) &&
         match.literal(R"(,"method":")") && match.text_before_quote(envelope.method) &&
         (!match.literal(R"(,"deadline_ms":)") || match.number(envelope.deadline_ms)) &&
         match.literal(R"(,"params":)");
}

bool match_response(Matcher& match, Envelope& envelope) {
  envelope.type = Type::response;
  envelope.ok = true;
  return match.literal(R"({"v":1,"type":"response","id":)") && match.number(envelope.id) &&
         match.literal(R"(,"ok":true,"result":)");
}

}  // namespace

std::optional<std::string_view> match_fast_envelope(std::string_view frame, Role reader,
                                                    Envelope& envelope) {
  if (!frame.ends_with('}')) return std::nullopt;
  Matcher match(frame.substr(0, frame.size() - 1));
  const bool matches =
      reader == Role::server ? match_request(match, envelope) : match_response(match, envelope);
  return matches ? std::optional(match.rest()) : std::nullopt;
}

}  // namespace bellhop::wire
