#include "harness/installation.hpp"

namespace bellhop::test {
namespace {

/// What the compiler says of `code`, which is nothing if it compiles.
std::string complaints_about(const std::string& code) {
  const Installation installed;
  installed.work.write("user.cpp", R"(#include <bellhop/client.hpp>
    struct Named { std::string name; };
    BOOST_DESCRIBE_STRUCT(Named, (), (name))
    Named make();
    )" + code);
  return installed.sh(
      "set +x; c++ -std=c++20 -fsyntax-only user.cpp $(pkg-config --cflags bellhop) 2>&1 || true");
}

TEST_CASE("a type with no JSON form gets one short error, which names it") {
  const std::string complaints = complaints_about(R"(
    struct Opaque {};
    struct Outer { std::optional<std::vector<Opaque>> member; };
    BOOST_DESCRIBE_STRUCT(Outer, (), (member))
    auto encode(const Outer& outer) { return bellhop::to_json(outer); })");
  CHECK(complaints == Contains("NoJsonForm<Opaque>"));
  CHECK(complaints == Contains("this type has no JSON form"));
  CHECK(complaints.find("error:") == complaints.rfind("error:"));
  CHECK(std::ranges::count(complaints, '\n') < 25);
}

#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
TEST_CASE("with g++ 12, an aggregate temporary is refused only on its way into a call") {
  CHECK(complaints_about(R"(
    boost::json::value encoded = bellhop::to_json(make());
    boost::json::object wrapped = bellhop::params("named", make());)") == "");
  for (const std::string argument : {"make()", "bellhop::to_json(make())"}) {
    CHECK(complaints_about("auto call(bellhop::Client client) { return client.call(\"x.a\", " +
                           argument + "); }") == Contains("give it a name first"));
  }
}
#endif

}  // namespace

}  // namespace bellhop::test
