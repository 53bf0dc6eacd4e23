#include "wire/fast_envelope.hpp"

#include "harness/check.hpp"
#include "wire/message_decoder.hpp"

#include <bellhop/bytes.hpp>
#include <bellhop/detail/flat_json.hpp>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace bellhop::test {
namespace {

const std::string_view usual_request =
    R"({"v":1,"type":"request","id":10,"method":"x.a","deadline_ms":5,"params":{"a":[1,"b"]}})";
const std::string_view usual_response =
    R"({"v":1,"type":"response","id":10,"ok":true,"result":{"a":[1,"b"]}})";
const std::string_view flat_request =
    R"({"v":1,"type":"request","id":0,"method":"m","params":{"a":"b","c":-10,"d":true,"e":null}})";
const std::string_view empty_response = R"({"v":1,"type":"response","id":1,"ok":true,"result":{}})";

/// All that comes of decoding a frame.
std::string reading_of(wire::Role role, std::string_view frame, std::size_t max_weight = SIZE_MAX) {
  wire::MessageDecoder decoder(role);
  wire::Message got;
  const auto id = [&] { return got.id ? wire::describe(*got.id) : "none"; };
  try {
    decoder.decode(frame, max_weight, got);
  } catch (const Error& error) {
    return fmt::format("{} {}", error.name(), id());
  }
  if (!got.flat_payload.empty()) got.payload.emplace(detail::flat_to_tree(got.flat_payload));
  return fmt::format("{} {} {} {} {} {} {} {} {}", static_cast<int>(got.type), id(), got.method,
                     got.deadline_ms.value_or(99), got.window.value_or(99), got.ok, got.has_body,
                     got.weight, got.payload ? json::serialize(*got.payload) : "too heavy");
}

/// A space before it is all that it takes to have a frame parsed in full.
void check_against_parser(const std::string& frame, std::size_t max_weight = SIZE_MAX) {
  for (const wire::Role role : {wire::Role::server, wire::Role::client}) {
    if (reading_of(role, frame, max_weight) != reading_of(role, " " + frame, max_weight)) {
      FAIL(printable(frame));
    }
  }
}

TEST_CASE("the short cut takes what this library writes") {
  const json::value payload = R"({"a":1})"_json;
  const auto is_usual_to = [&](wire::Role reader, const wire::Envelope& sent) {
    Buffer bytes;
    wire::encode_message(sent, &payload, bytes);
    wire::Envelope got;
    return wire::match_fast_envelope(bytes.view().substr(4), reader, got).has_value();
  };
  CHECK(is_usual_to(wire::Role::server, {.id = 0U, .method = "m"}));
  CHECK(is_usual_to(wire::Role::server, {.id = 7U, .method = "m", .deadline_ms = 1}));
  CHECK(is_usual_to(wire::Role::client, {.type = wire::Type::response, .id = 7U, .ok = true}));
}

TEST_CASE("only a flat payload is kept as text") {
  const auto is_text = [](std::string_view frame) {
    wire::MessageDecoder decoder(wire::Role::server);
    wire::Message got;
    decoder.decode(frame, SIZE_MAX, got);
    CHECK(got.has_payload());
    return !got.payload;
  };
  CHECK(is_text(flat_request));
  CHECK_FALSE(is_text(usual_request));
}

TEST_CASE("the short cut agrees with the parser, whatever is changed in a frame") {
  const auto pieces = std::to_array<std::string_view>({"",
                                                       "0",
                                                       "-",
                                                       ".5",
                                                       "e2",
                                                       " ",
                                                       "\"",
                                                       "\\",
                                                       "\\u0041",
                                                       "\n",
                                                       "\xff",
                                                       "é",
                                                       "{",
                                                       "}",
                                                       "]",
                                                       ",",
                                                       "9007199254740992",
                                                       "9223372036854775807",
                                                       "99999999999999999999",
                                                       R"(,"id":2)",
                                                       R"(,"body":true)",
                                                       R"(,"params":{})",
                                                       R"(},"result":{)"});
  for (const std::string_view usual :
       {usual_request, usual_response, flat_request, empty_response}) {
    for (std::size_t place = 0; place <= usual.size(); ++place) {
      for (const std::string_view piece : pieces) {
        check_against_parser(std::string(usual).insert(place, piece));
        check_against_parser(std::string(usual).replace(place, 1, piece));
      }
    }
    for (std::size_t weight = 0; weight < 1000; weight += 50) {
      check_against_parser(std::string(usual), weight);
    }
  }
  CHECK(reading_of(wire::Role::server, usual_request) == Contains(R"(10 x.a 5 99)"));
}

TEST_CASE("the short cut has the same limit on nesting") {
  const auto nested = [](std::size_t depth) {
    std::string frame(usual_response);
    return frame.replace(frame.find("[1,\"b\"]"), 7,
                         std::string(depth - 2, '[') + std::string(depth - 2, ']'));
  };
  CHECK(reading_of(wire::Role::client, nested(32)) == Contains("[[]]"));
  CHECK(reading_of(wire::Role::client, nested(33)) == "malformed none");
}

}  // namespace
}  // namespace bellhop::test
