#include "wire/error.hpp"

#include "harness/check.hpp"
#include "support/encoding.hpp"

namespace bellhop::test {
namespace {

TEST_CASE("a failed system call has the code, the errno and the reason") {
  CHECK(wire::encode_error(Error::from_errno(ENOENT, "open /x").with_field("path")) ==
        R"({"code":"not_found","message":"open /x: no such file or directory","errno":"ENOENT",
            "field":"path"})"_json);
  CHECK(Error::from_errno(EACCES, "").name() == "permission_denied");
  CHECK(Error::from_errno(EPERM, "").name() == "permission_denied");
  CHECK(Error::from_errno(EEXIST, "").name() == "already_exists");
  CHECK(Error::from_errno(ENOSPC, "").name() == "io");
}

TEST_CASE("a user's own code crosses the wire") {
  const Error sent("x.out_of_paper", "tray 2");
  const Error got = wire::decode_error(wire::encode_error(sent).as_object());
  CHECK(got.errc() == Errc::other);
  CHECK(got.name() == "x.out_of_paper");
  CHECK(got.what() == "tray 2"s);
  CHECK(got.delivery() == Delivery::answered);
}

TEST_CASE("a server cannot forge one of the client's own codes") {
  CHECK(wire::decode_error({{"code", "unreachable"}}).errc() == Errc::other);
  CHECK(failure_of([] { wire::decode_error({{"code", 7}}); }).name() == "malformed");
}

TEST_CASE("any error can be sent") {
  const json::value sent = wire::encode_error(Error(Errc::io, noise(5 << 20)));
  CHECK(sent.at("message").as_string().size() < 64 << 10);
  CHECK(is_utf8(sent.at("message").as_string()));
}

TEST_CASE("errors compare with the usual conditions") {
  namespace errc = boost::system::errc;
  CHECK(Error(Errc::cancelled, "").code() == errc::operation_canceled);
  CHECK(Error(Errc::timeout, "").code() == errc::timed_out);
  CHECK(Error(Errc::busy, "").code() == make_error_code(Errc::busy));
}

TEST_CASE("what() is safe to log, and message() is as it came") {
  const Error error = Error(Errc::io, "a\nb").with_field("path");
  CHECK(error.what() == R"(a\x0ab)"s);
  CHECK(error.message() == "a\nb");
}

}  // namespace
}  // namespace bellhop::test
