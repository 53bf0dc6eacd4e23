// Tests handlers with no socket, and shows what the codec makes of some types.
#include "greeter.hpp"

#include <bellhop/local_client.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/json/serialize.hpp>

#include <iostream>

namespace {

namespace json = boost::json;
using namespace std::chrono_literals;

/// Stands for the assertion of your test framework.
void check(bool holds) {
  if (!holds) throw std::logic_error("a check failed");
}

asio::awaitable<void> test_handlers() {
  const bellhop::LocalClient client(co_await asio::this_coro::executor, make_registry());

  const Greet request{.name = "test", .times = 2};
  const Greeting greeting = co_await client.call(greet, request);
  check(greeting.text == "Hello, test!!");

  auto sums = co_await client.open(running_sum);
  co_await sums.write(Number{5});
  const std::optional<Number> sum = co_await sums.read();
  check(sum && sum->value == 5);
}

struct Color {
  unsigned rgb = 0;

  friend void tag_invoke(json::value_from_tag /*tag*/, json::value& into, const Color& color) {
    into = color.rgb;
  }
  friend Color tag_invoke(json::value_to_tag<Color> /*tag*/, const json::value& from) {
    return {from.to_number<unsigned>()};
  }
};

struct Blink {
  std::chrono::milliseconds period{};
  std::variant<Color, std::string> color;
  std::vector<std::byte> pattern;
};
BOOST_DESCRIBE_STRUCT(Blink, (), (period, color, pattern))

void test_codec() {
  const Blink blink{250ms, Color{255}, {std::byte{0xff}}};
  const json::value encoded = bellhop::to_json(blink);
  // {"period":250,"color":{"index":0,"value":255},"pattern":{"base64":"/w=="}}
  std::cout << json::serialize(encoded) << '\n';
  check(bellhop::from_params<Blink>(encoded).period == 250ms);
}

}  // namespace

int main() {
  try {
    asio::io_context loop;
    asio::co_spawn(loop, test_handlers(), [](const std::exception_ptr& error) {
      if (error) std::rethrow_exception(error);
    });
    loop.run();
    test_codec();
  } catch (const std::exception& error) {
    std::cerr << "greeter_test: " << error.what() << '\n';
    return 1;
  }
}
