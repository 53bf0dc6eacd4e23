#include "harness/check.hpp"

#include <bellhop/codec.hpp>
#include <bellhop/detail/flat_json.hpp>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

namespace bellhop::test {
namespace {

using detail::DecodeMode;

enum class Shade : std::uint8_t { light, other };
BOOST_DESCRIBE_ENUM(Shade, light, other)

struct Flat {
  std::string text;
  std::optional<Bytes> path;
  std::optional<std::uint8_t> count;
  std::optional<bool> flag;
  std::optional<double> weight;
  std::optional<Shade> shade;
  std::optional<json::value> any;
};
BOOST_DESCRIBE_STRUCT(Flat, (), (text, path, count, flag, weight, shade, any))

template <class Decode>
std::string outcome_of(Decode decode) try {
  return json::serialize(to_json(decode()));
} catch (const Error& error) {
  return fmt::format("{} {} {}", error.name(), error.field(), error.message());
}

TEST_CASE("a flat object is read straight into its struct") {
  Flat flat;
  REQUIRE(detail::try_decode_flat(R"({"count":7,"text":"a b","path":"/c","flag":false})",
                                  DecodeMode::params, flat));
  CHECK(to_json(flat) == R"({"text":"a b","path":"/c","count":7,"flag":false})"_json);
}

TEST_CASE("a flat object gives the struct or the error that its tree gives") {
  const auto names = std::to_array<std::string_view>(
      {"text", "text", "text", "path", "count", "flag", "weight", "shade", "any", "unknown", ""});
  const auto values = std::to_array<std::string_view>(
      {R"("")", R"("light")", R"("some text that is longer than a block")", "0", "255", "256", "-1",
       "-9223372036854775807", "true", "false", "null"});
  std::mt19937 random(1);  // NOLINT(cert-msc*,*-random-generator-seed)
  int successes = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<std::string> fields(random() % 4);
    for (std::string& field : fields) {
      const std::string_view name = names[random() % names.size()];
      field = fmt::format(R"("{}":{})", name, values[random() % values.size()]);
    }
    const std::string text = fmt::format("{{{}}}", fmt::join(fields, ","));
    for (const DecodeMode mode : {DecodeMode::params, DecodeMode::result}) {
      const std::string direct = outcome_of([&] { return detail::decode_flat<Flat>(text, mode); });
      const auto by_tree = [&] { return detail::decode_checked<Flat>(json::parse(text), mode); };
      if (direct != outcome_of(by_tree)) FAIL(text);
      if (direct.starts_with('{')) ++successes;
    }
  }
  CHECK(successes > 100);
}

}  // namespace
}  // namespace bellhop::test
