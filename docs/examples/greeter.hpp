// Three methods and their handlers, for greeter.cpp, greeter_test.cpp and tracing.cpp.
#pragma once

#include <bellhop/registry.hpp>

#include <boost/algorithm/string/case_conv.hpp>

namespace asio = boost::asio;

struct Greet {
  std::string name;
  std::optional<std::uint8_t> times = {};
};
BOOST_DESCRIBE_STRUCT(Greet, (), (name, times))

struct Greeting {
  std::string text;
};
BOOST_DESCRIBE_STRUCT(Greeting, (), (text))

inline constexpr bellhop::Method<Greet, Greeting> greet{"x.greet"};

inline constexpr bellhop::StreamMethod<> shout{"x.shout"};

struct Number {
  double value = 0;
};
BOOST_DESCRIBE_STRUCT(Number, (), (value))

inline constexpr bellhop::MessageMethod<void, void, Number, Number> running_sum{"x.running_sum"};

inline bellhop::Registry make_registry() {
  bellhop::Registry registry;

  registry.add(greet, [](const Greet& params) {
    if (params.name.empty()) throw bellhop::Error("x.nameless", "there is nobody to greet");
    return Greeting{"Hello, " + params.name + std::string(params.times.value_or(1), '!')};
  });

  registry.add(shout, [](bellhop::Stream& stream) -> asio::awaitable<void> {
    stream.accept_input("text");
    while (auto chunk = co_await stream.read()) {
      co_await stream.write("text", boost::to_upper_copy(chunk->bytes));
    }
  });

  using Numbers = bellhop::MessageStream<Number, Number>;
  registry.add(running_sum, [](Numbers& numbers) -> asio::awaitable<void> {
    Number sum;
    while (auto number = co_await numbers.read()) {
      sum.value += number->value;
      co_await numbers.write(sum);
    }
  });

  return registry;
}
