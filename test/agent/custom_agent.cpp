// An agent whose own methods go wrong in each way, and whose start a test can steer.
#include <bellhop/agent_main.hpp>
#include <bellhop/codec.hpp>

#include <cstdlib>
#include <fstream>

namespace bellhop::test {
namespace {

struct Fault {
  std::string how;
};
BOOST_DESCRIBE_STRUCT(Fault, (), (how))

void fail(const Fault& fault) {
  if (fault.how == "standard") throw std::out_of_range("off the end");
  if (fault.how == "number") throw 42;  // NOLINT(*-exception-baseclass)
  throw Error(fault.how, "as you wish");
}

asio::awaitable<void> fail_late(const Fault& fault, Stream& stream) {
  co_await stream.write("stdout", "so far");
  fail(fault);
}

asio::awaitable<json::object> shout(Stream& stream) {
  stream.accept_input("text");
  std::size_t bytes = 0;
  while (auto chunk = co_await stream.read()) {
    bytes += chunk->bytes.size();
    co_await stream.write("stdout", std::move(chunk->bytes));
  }
  co_await stream.write("stderr", "!\n");
  co_return params("bytes", bytes);
}

const char* setting(const char* name) {
  return std::getenv(name);  // NOLINT(*-mt-unsafe): no thread has started.
}

}  // namespace
}  // namespace bellhop::test

int main(int argc, char** argv) {
  using namespace bellhop;
  if (const char* turnstile = test::setting("TEST_TURNSTILE")) {
    if (std::string_view(argv[1]) == "--try-takeover") std::ifstream(turnstile).get();
  }

  Registry own;
  own.add("x.echo", [](const json::object& given) { return given; });
  own.add("x.body", [](Call& call) { call.set_reply_body("raw"); });
  own.add("x.fail", test::fail);
  own.add_stream("x.fail_late", test::fail_late);
  own.add_stream("x.shout", test::shout);
  if (const char* name = test::setting("TEST_METHOD")) own.add(name, [] {});
  return agent_main(argc, argv, std::move(own));
}
