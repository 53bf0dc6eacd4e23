#include "rpc/served.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/version.hpp>

#if BOOST_VERSION >= 108600
#include <boost/asio/cancel_after.hpp>
#endif

namespace bellhop::test {
namespace {

TEST_CASE_FIXTURE(Served, "a call takes and gives JSON, structs or a body") {
  const Text text{"hi"};
  CHECK(loop.wait(client.call("x.echo", params("text", "hi"))) == params("text", "hi"));
  CHECK(loop.wait(client.call<Text>("x.echo", text)).text == "hi");
  CHECK(loop.wait(client.call<Reply>("x.mirror", CallOptions().body("\0\xff"s))).body == "\0\xff"s);
  CHECK(loop.failure(client.call<Text>("ping")).name() == "bad_reply");
}

namespace theirs {

struct Note {
  std::string text;
};
BOOST_DESCRIBE_STRUCT(Note, (), (text))

[[maybe_unused]] json::value to_json(const Note& /*note*/) { return "the user's own spelling"; }

}  // namespace theirs

TEST_CASE("a user's own to_json is not taken for the library's") {
  const theirs::Note note{"hi"};
  CHECK(params("note", note) == R"({"note": {"text": "hi"}})"_json);
}

TEST_CASE("no group is named by nothing") {
  Registry registry;
  registry.add("x.kept", [] {});
  registry.remove_group("");
  CHECK(registry.names().size() == 1);
}

TEST_CASE_FIXTURE(Served, "a call takes other completion tokens") {
  json::value result;
  SUBCASE("a callback") {
    client.call("ping",
                [&](const std::exception_ptr&, json::value got) { result = std::move(got); });
    loop.until([&] { return !result.is_null(); });
  }
  SUBCASE("as_tuple") {
    CHECK(std::get<0>(loop.wait(client.call("x.none", asio::as_tuple(asio::use_awaitable)))));
    result = std::get<1>(loop.wait(client.call("ping", asio::as_tuple(asio::use_awaitable))));
  }
  CHECK(result == params("ready", true));
}

TEST_CASE_FIXTURE(Served, "the server's error reaches the caller") {
  const Error error = loop.failure(client.call("x.echo", params("text", 7)));
  CHECK(error.errc() == Errc::invalid_params);
  CHECK(error.field() == "text");
  CHECK(error.delivery() == Delivery::answered);
}

TEST_CASE_FIXTURE(Served, "a call that is given up stops its handler, and harms no other") {
  auto spared = hold("spared");
  SUBCASE("cancelled") {
    auto to_close = hold("doomed");
    to_close.cancel();
    CHECK(to_close.done());
    CHECK(to_close.failure().name() == "cancelled");
    CHECK(to_close.failure().delivery() == Delivery::unknown);
  }
  SUBCASE("timed out") {
    CHECK(hold("doomed", CallOptions().deadline(1ms)).failure().name() == "timeout");
  }
#if BOOST_VERSION >= 108600
  SUBCASE("by cancel_after") {
    const auto token = asio::cancel_after(1ms, asio::use_awaitable);
    CHECK(loop.failure(client.call("x.hold", params("text", "doomed"), token)).name() ==
          "cancelled");
  }
#endif
  SUBCASE("beaten in a race") {
    using asio::experimental::awaitable_operators::operator||;
    auto race = client.call("x.hold", params("text", "doomed")) || client.call("ping");
    CHECK(loop.wait(std::move(race)).index() == 1);
  }
  wait_until_cancelled("doomed");
  methods.release("spared");
  CHECK(spared.get() == params("text", "spared"));
}

TEST_CASE_FIXTURE(Served, "one-way requests arrive in order") {
  for (const char* text : {"a", "b"}) loop.wait(client.notify("x.echo", params("text", text)));
  CHECK(answers_ping());
  CHECK(methods.echoed == std::vector{"a"s, "b"s});
}

TEST_CASE_FIXTURE(Served, "a stream carries more than its windows both ways at once") {
  const std::string sent = noise(3 << 20);
  ClientStream stream = loop.wait(client.open("x.copy"));
  auto writing = loop.start(stream.write("in", sent));
  stream.end();
  std::string got;
  while (const auto chunk = loop.wait(stream.read())) got += chunk->bytes;
  CHECK((got == sent));
  CHECK(writing.done());
  CHECK(loop.wait(stream.wait()) == params("bytes", sent.size()));
}

TEST_CASE_FIXTURE(Served, "a stream that nobody reads does not delay a ping") {
  const ClientStream stream = loop.wait(client.open("x.flood"));
  loop.until([&] { return methods.flooded == 1 << 20; });
  for (int i = 0; i < 10; ++i) CHECK(answers_ping());
  CHECK(methods.flooded == 1 << 20);
}

TEST_CASE_FIXTURE(Served, "dropping a stream cancels it") {
  ClientStream stream = loop.wait(client.open("x.flood"));
  stream = ClientStream();
  wait_until_cancelled("flood");
  CHECK(loop.failure(stream.read()).name() == "closed");
  CHECK(answers_ping());
}

TEST_CASE_FIXTURE(Served, "a cancelled read loses nothing, and there is one read at a time") {
  ClientStream stream = loop.wait(client.open("x.copy"));
  auto first = loop.start(stream.read());
  CHECK(loop.failure(stream.read()).name() == "busy");
  first.cancel();
  CHECK(first.failure().name() == "cancelled");
  loop.wait(stream.write("in", "kept"));
  CHECK(loop.wait(stream.read()).value().bytes == "kept");
}

TEST_CASE_FIXTURE(Served, "waiting for a stream's result discards its output") {
  ClientStream stream = loop.wait(client.open("x.copy", params(), CallOptions().window(1000)));
  loop.start(stream.write("in", noise(50'000)));
  stream.end();
  CHECK(loop.wait(stream.wait()) == params("bytes", 50'000));
}

TEST_CASE_FIXTURE(Served, "closing one handle closes every copy, for good") {
  auto pending = hold("pending");
  Client(client).close();
  CHECK(pending.failure().name() == "closed");
  CHECK(pending.failure().delivery() == Delivery::unknown);
  CHECK(loop.failure(client.call("ping")).delivery() == Delivery::not_sent);
  wait_until_cancelled("pending");
}

TEST_CASE_FIXTURE(Served, "a handle and a stream may outlive their context") {
  Client survivor;
  ClientStream stream;
  CHECK(loop.failure(survivor.call("ping")).name() == "closed");
  {
    Loop brief;
    survivor = Client(brief.executor(), path);
    auto opening = brief.start(survivor.open("x.flood"));
    poll_until([&] {
      loop.settle();
      brief.settle();
      return opening.done();
    });
    stream = opening.get();
    brief.start(survivor.call("x.hold", params("text", "pending")));
  }
  CHECK(loop.failure(survivor.call("ping")).name() == "closed");
  CHECK(loop.failure(stream.read()).name() == "closed");
  wait_until_cancelled("flood");
}

TEST_CASE_FIXTURE(Served, "a stream that is over lets go of its progress callback") {
  const auto captured = std::make_shared<int>();
  CallOptions::Progress callback = [captured](const json::object&) {};
  ClientStream stream =
      loop.wait(client.open("x.copy", params(), CallOptions().progress(std::move(callback))));
  stream.end();
  loop.wait(stream.wait());
  CHECK(captured.use_count() == 1);
}

}  // namespace
}  // namespace bellhop::test
