#include "vm/guest.hpp"

// The whole suite of a build without vsock.
namespace bellhop::test {
namespace {

TEST_CASE("a build without vsock neither listens on it nor dials it" *
          doctest::skip(BELLHOP_VSOCK != 0)) {
  CHECK(Guest().last_words() == Contains("bellhop-agent: this program was built without vsock"));
  const std::string dial =
      R"(-- --on-exit shutdown --run "env NO_COLOR=1 bellhop -c vsock:1:1024 ping")";
  CHECK(Guest({.kernel_words = dial}).last_words() ==
        Contains("bellhop: this program was built without vsock"));
}

}  // namespace
}  // namespace bellhop::test
