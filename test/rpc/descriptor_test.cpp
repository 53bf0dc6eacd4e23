#include "harness/loop.hpp"
#include "harness/socket_pair.hpp"

#include <bellhop/client.hpp>
#include <bellhop/local_client.hpp>
#include <bellhop/server.hpp>

namespace bellhop::test {
namespace {

struct Amount {
  int value = 0;
};
BOOST_DESCRIBE_STRUCT(Amount, (), (value))

struct Label {
  std::string text;
};
BOOST_DESCRIBE_STRUCT(Label, (), (text))

constexpr Method<Amount, Label> spell{"x.spell"};
constexpr Method<> do_nothing{"x.nothing"};
constexpr Method<void, Amount> weigh_body{"x.weigh", {.takes_body = true}};
constexpr Method<> postpone{"x.postpone", {.deadline = 1min}};
constexpr StreamMethod<Label, Amount, Label> count_bytes{"x.count"};
constexpr MessageMethod<Amount, Amount, Label, Label> repeat_each{"x.repeat"};

template <class Caller, class Descriptor, class... Given>
constexpr bool can_call = requires(Caller caller, Descriptor method, const Given&... given) {
  caller.call(method, given...);
};
template <class Caller, class Descriptor, class... Given>
constexpr bool can_open = requires(Caller caller, Descriptor method, const Given&... given) {
  caller.open(method, given...);
};

template <class Caller>
constexpr bool checks_params =
    can_call<Caller, decltype(spell), Amount> && !can_call<Caller, decltype(spell), Label> &&
    !can_call<Caller, decltype(spell), json::object> && !can_call<Caller, decltype(spell)> &&
    can_call<Caller, decltype(do_nothing)> && !can_call<Caller, decltype(do_nothing), Amount> &&
    can_open<Caller, decltype(count_bytes), Label> &&
    !can_open<Caller, decltype(count_bytes), Amount> &&
    !can_call<Caller, decltype(count_bytes), Label> && !can_open<Caller, decltype(spell), Amount>;
static_assert(checks_params<Client>);
static_assert(checks_params<LocalClient>);

// By name, the params may be a braced list.
static_assert(requires(Client client) {
  client.open("x.a", {}, CallOptions());
  client.open("x.a", {{"n", 1}});
  client.notify("x.a", {});
  client.notify("x.a", {{"n", 1}}, CallOptions());
});

asio::awaitable<Amount> count_input(Label params, Stream& stream) {
  stream.accept_input("in");
  stream.start(params);
  Amount total;
  while (const auto chunk = co_await stream.read()) {
    total.value += static_cast<int>(chunk->bytes.size());
    co_await stream.write("out", chunk->bytes);
  }
  co_return total;
}

asio::awaitable<Amount> repeat_messages(Amount times, MessageStream<Label, Label>& messages) {
  Amount total;
  while (const auto message = co_await messages.read()) {
    for (int count = 0; count < times.value; ++count) co_await messages.write(*message);
    ++total.value;
  }
  co_return total;
}

Registry described_methods() {
  Registry registry;
  registry.add(spell, [](const Amount& amount) {
    if (amount.value < 0) throw Error("x.negative", "it is below zero");
    return Label{std::to_string(amount.value)};
  });
  registry.add(do_nothing, [] {});
  registry.add(weigh_body, [](Call& call) {
    return Amount{static_cast<int>(call.body().value_or("").size())};
  });
  registry.add(postpone, [](Call& call) {
    call.set_default_deadline(0ms);
    if (call.deadline()) throw Error("x.fixed", "the caller has named a deadline");
  });
  registry.add(count_bytes, count_input);
  registry.add(repeat_each, repeat_messages);
  return registry;
}

struct OverSocket : SocketPairServer {
  OverSocket() : SocketPairServer(described_methods()) {}
};

struct WithoutSocket {
  Loop loop;
  LocalClient client{loop.executor(), described_methods()};
};

TEST_CASE_TEMPLATE("a descriptor gives a unary call its types and its traits", Fixture, OverSocket,
                   WithoutSocket) {
  Fixture both;
  CHECK(both.loop.wait(both.client.call(spell, Amount{42})).text == "42");
  CHECK(both.loop.failure(both.client.call(spell, Amount{-1})).name() == "x.negative");
  CHECK_NOTHROW(both.loop.wait(both.client.call(do_nothing)));
  CHECK_NOTHROW(both.loop.wait(both.client.call(postpone)));
  CHECK(both.loop.wait(both.client.call(weigh_body, CallOptions().body("four"))).value == 4);

  CHECK(both.loop.wait(both.client.call("x.spell", params("value", 7))) == params("text", "7"));
  CHECK(both.loop.failure(both.client.call("x.spell", params("valve", 7))).field() == "valve");
  CHECK(both.loop.failure(both.client.call("x.absent")).name() == "unknown_method");
}

TEST_CASE_TEMPLATE("a stream's start and result are typed", Fixture, OverSocket, WithoutSocket) {
  Fixture both;
  const Label label{"mine"};
  auto stream = both.loop.wait(both.client.open(count_bytes, label));
  CHECK(stream.start().text == "mine");

  // It is more than both windows hold, so each side has to wait for the other.
  const std::string input = noise(5 << 20);
  auto writing = both.loop.start(stream.write("in", input));
  std::string output;
  while (output.size() < input.size()) output += both.loop.wait(stream.read()).value().bytes;
  writing.get();
  stream.end();
  CHECK((output == input));
  CHECK(both.loop.wait(stream.wait()).value == 5 << 20);
}

TEST_CASE_TEMPLATE("messages keep their boundaries", Fixture, OverSocket, WithoutSocket) {
  Fixture both;
  auto stream = both.loop.wait(both.client.open(repeat_each, Amount{3}, CallOptions().window(100)));
  for (const Label& message : {Label{""}, Label{"two\nlines"}, Label{std::string(600'000, 'x')}}) {
    auto writing = both.loop.start(stream.write(message));
    for (int count = 0; count < 3; ++count) {
      CHECK((both.loop.wait(stream.read()).value().text == message.text));
    }
    writing.get();
  }
  stream.end();
  CHECK_FALSE(both.loop.wait(stream.read()));
  CHECK(both.loop.wait(stream.wait()).value == 3);
}

TEST_CASE_TEMPLATE("a message that is too long is refused, and a cancelled read loses none",
                   Fixture, OverSocket, WithoutSocket) {
  Fixture both;
  auto stream = both.loop.wait(both.client.open(repeat_each, Amount{1}));
  const Label huge{std::string(1 << 20, 'x')};
  CHECK(both.loop.failure(stream.write(huge)).name() == "too_large");

  auto reading = both.loop.start(stream.read());
  reading.cancel();
  CHECK(reading.failure().name() == "cancelled");

  const Label small{"next"};
  both.loop.wait(stream.write(small));
  CHECK(both.loop.wait(stream.read()).value().text == "next");
}

TEST_CASE_FIXTURE(OverSocket, "a handler refuses input that is not one of its messages") {
  const auto refusal_of = [&](const std::string& bytes) {
    ClientStream stream = loop.wait(client.open("x.repeat", params("value", 1)));
    auto writing = loop.start(stream.write("messages", bytes));
    stream.end();
    const Error error = loop.failure(stream.wait());
    loop.until([&] { return writing.done(); });
    CHECK(error.name() == "invalid_params");
    return error.message();
  };
  CHECK(refusal_of("junk\n") == Contains("not a JSON object"));
  CHECK(refusal_of("{\"text\":1}\n") == Contains("`text`"));
  CHECK(refusal_of("{\"text\":") == Contains("ends inside a message"));
  CHECK(refusal_of(std::string(2 << 20, ' ')) == Contains("over 1 MiB"));
}

}  // namespace

}  // namespace bellhop::test
