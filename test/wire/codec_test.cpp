#include "harness/check.hpp"

#include <bellhop/codec.hpp>
#include <bellhop/detail/params.hpp>

namespace bellhop::test {
namespace {

enum class Size : std::uint8_t { small, large, other };
BOOST_DESCRIBE_ENUM(Size, small, large, other)

struct Item {
  std::string name;
  std::optional<std::uint8_t> count;
};
BOOST_DESCRIBE_STRUCT(Item, (), (name, count))

struct Order : Item {
  std::optional<Size> size;
  std::optional<std::vector<Item>> items;
  std::optional<std::map<std::string, std::optional<Bytes>>> labels;
  std::optional<std::int16_t> change;
  std::optional<double> weight;
  std::optional<bool> is_default;

  static constexpr std::string_view wire_name(std::string_view member) {
    return member == "is_default" ? "default" : member;
  }
};
BOOST_DESCRIBE_STRUCT(Order, (Item), (size, items, labels, change, weight, is_default))

struct Celsius {
  double degrees = 0;

  friend void tag_invoke(json::value_from_tag /*tag*/, json::value& into, const Celsius& from) {
    into = from.degrees;
  }
  friend Celsius tag_invoke(json::value_to_tag<Celsius> /*tag*/, const json::value& from) {
    if (from.to_number<double>() < -273.15) throw std::range_error("it is too cold");
    return {from.to_number<double>()};
  }
};

struct Reading {
  std::optional<std::chrono::milliseconds> interval;
  std::optional<std::chrono::sys_seconds> taken;
  std::optional<std::variant<std::monostate, std::int32_t, std::chrono::seconds, Item>> extra;
  std::optional<std::vector<std::byte>> raw;
  std::optional<std::vector<Celsius>> temperatures;
};
BOOST_DESCRIBE_STRUCT(Reading, (), (interval, taken, extra, raw, temperatures))

TEST_CASE("times, variants, bytes and a type with tag_invoke make a round trip") {
  const json::value encoded = R"({"interval":-5,"taken":86400,"extra":{"index":2,"value":7},
    "raw":{"base64":"/wA="},"temperatures":[21.5]})"_json;
  const auto reading = from_params<Reading>(encoded);
  CHECK(reading.interval == -5ms);
  CHECK(reading.taken == std::chrono::sys_days(std::chrono::days(1)));
  CHECK(std::get<std::chrono::seconds>(reading.extra.value()) == 7s);
  CHECK(reading.raw == std::vector{std::byte{0xff}, std::byte{0}});
  CHECK(reading.temperatures.value().at(0).degrees == 21.5);
  CHECK(to_json(reading) == encoded);
  CHECK(json::parse(std::get<detail::Buffer>(detail::encode_params(reading)).view()) == encoded);

  const json::value empty = R"({"extra":{"index":0,"value":null}})"_json;
  CHECK(to_json(from_params<Reading>(empty)) == empty);
}

TEST_CASE("a wrong time, variant or value for tag_invoke names its field") {
  const auto failure = [](std::string_view text) {
    return failure_of([&] { from_params<Reading>(json::parse(text)); }).message();
  };
  CHECK(failure(R"({"interval":"5"})") == Contains("`interval`"));
  CHECK(failure(R"({"extra":{"index":4,"value":1}})") == Contains("`extra.index`"));
  CHECK(failure(R"({"extra":{"index":3,"value":{}}})") == Contains("`extra.value.name`"));
  CHECK(failure(R"({"temperatures":[0,-300]})") ==
        Contains("`temperatures[1]` is not valid: it is too cold"));
}

TEST_CASE("a struct makes a round trip") {
  const json::value order = R"({"name":"a","count":255,"size":"large","items":[{"name":"b"}],
    "labels":{"text":"é","raw":{"base64":"/w=="},"none":null},"change":-32768,"weight":0.5,
    "default":true})"_json;
  const auto decoded = from_params<Order>(order);
  CHECK(decoded.labels.value().at("raw") == Bytes("\xff"));
  CHECK(to_json(decoded) == order);
}

TEST_CASE("empty optionals are left out") {
  const auto order = from_params<Order>(R"({"name":"a","count":null})"_json);
  CHECK(to_json(order) == R"({"name":"a"})"_json);
  CHECK(params("a", 1, "b", std::optional<int>(), "c", nullptr) == R"({"a":1,"c":null})"_json);
}

TEST_CASE("a wrong param is named") {
  struct Fault {
    const char* params;
    const char* field;
    const char* message;
  };
  const auto faults = std::to_array<Fault>({
      {R"({})", "name", "`name` is missing"},
      {R"({"nmae":"a"})", "nmae", "`nmae` is unknown"},
      {R"({"name":1})", "name", "must be a string"},
      {R"({"name":null})", "name", "must be a string"},
      {R"({"name":"a","count":256})", "count", "from 0 to 255"},
      {R"({"name":"a","count":-1})", "count", "from 0 to 255"},
      {R"({"name":"a","count":1.5})", "count", "an integer"},
      {R"({"name":"a","change":-32769})", "change", "from -32768 to 32767"},
      {R"({"name":"a","weight":"1"})", "weight", "a number"},
      {R"({"name":"a","default":1})", "default", "true or false"},
      {R"({"name":"a","is_default":true})", "is_default", "is unknown"},
      {R"({"name":"a","size":"huge"})", "size", "known names"},
      {R"({"name":"a","size":"small\u0000"})", "size", "known names"},
      {R"({"name":"a","items":{}})", "items", "an array"},
      {R"({"name":"a","items":[{"name":"b"},{}]})", "items", "`items[1].name` is missing"},
      {R"({"name":"a","labels":{"k":{"base64":"!"}}})", "labels", "`labels.k` is not valid base64"},
  });
  for (const Fault& fault : faults) {
    CAPTURE(std::string(fault.params));
    const Error error = failure_of([&] { from_params<Order>(json::parse(fault.params)); });
    CHECK(error.name() == "invalid_params");
    CHECK(error.field() == fault.field);
    CHECK(error.message() == Contains(fault.message));
  }
}

TEST_CASE("a result may hold what a later server added, but not lack what is needed") {
  const auto order = from_result<Order>(R"({"name":"a","size":"huge","later":[1]})"_json);
  CHECK(order.size == Size::other);

  const Error error = failure_of([] { from_result<Order>(R"({"name":7})"_json); });
  CHECK(error.name() == "bad_reply");
  CHECK(error.delivery() == Delivery::answered);
  CHECK(error.message() == Contains("`name`"));
}

TEST_CASE("any bytes make a round trip") {
  for (unsigned size = 0; size < 100; ++size) {
    const Bytes bytes = noise(size, size + 1);
    CHECK(from_params<Bytes>(to_json(bytes)) == bytes);
  }
}

TEST_CASE("bytes are a string only while a frame can hold that") {
  CHECK(to_json(Bytes(std::string(600'000, '\0'))).is_string());
  CHECK(to_json(Bytes(std::string(700'000, '\0'))).is_object());
}

TEST_CASE("bytes compare with any kind of string") {
  const Bytes bytes("a");
  CHECK((bytes == "a" && bytes == "a"s && std::string_view("a") == bytes && bytes != Bytes("b")));
}

struct Assorted {
  std::string text = "a\"é";
  std::optional<std::string> given = "b";
  std::optional<int> left_out;
  Bytes bytes = "\xff";
  double number = 0.5;
  json::value tree = json::array{1, nullptr};
};
BOOST_DESCRIBE_STRUCT(Assorted, (), (text, given, left_out, bytes, number, tree))

TEST_CASE("typed params are written straight as text, unless they have a fault to report") {
  Assorted given;
  CHECK(json::parse(std::get<detail::Buffer>(detail::encode_params(given)).view()) ==
        to_json(given));
  given.tree = json::parse(std::string(30, '[') + std::string(30, ']'));
  CHECK(std::holds_alternative<detail::Buffer>(detail::encode_params(given)));

  SUBCASE("not UTF-8") { given.text = "\xff"; }
  SUBCASE("not finite") { given.number = std::numeric_limits<double>::infinity(); }
  SUBCASE("too deep") { given.tree = json::array(1, given.tree); }
  CHECK(std::get<json::value>(detail::encode_params(given)) == to_json(given));
}

}  // namespace
}  // namespace bellhop::test
