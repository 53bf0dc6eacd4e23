// An agent whose own methods go wrong in each way, and whose start a test can steer.
#include <bellhop/agent_main.hpp>
#include <bellhop/codec.hpp>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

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

struct Script {
  std::string text;
};
BOOST_DESCRIBE_STRUCT(Script, (), (text))

asio::awaitable<ExecResult> run_script(const Script& script, Call& call) {
  return run_command(call, Command::shell(script.text), "input");
}

/// The output adds up to more than the memory budget.
asio::awaitable<void> run_many(Stream& stream) {
  const Command command{"head", "-c", "1000000", "/dev/zero"};
  for (int count = 0; count < 70; ++count) {
    const ExecResult result = co_await run_command(stream, command, asio::use_awaitable);
    if (result.truncated) throw Error("x.truncated", "the output was cut short");
  }
}

asio::awaitable<Outcome> stream_script(const Script& script, Stream& stream) {
  return stream_command(stream, Command::shell(script.text).open_stdin());
}

/// It ignores cancellation, like a handler whose thread is stuck in the kernel.
asio::awaitable<void> stuck(Stream& stream) {
  stream.start(json::object());
  co_await asio::this_coro::reset_cancellation_state(asio::disable_cancellation());
  asio::steady_timer timer(co_await asio::this_coro::executor, std::chrono::hours(1));
  co_await timer.async_wait(asio::use_awaitable);
}

const char* setting(const char* name) {
  return std::getenv(name);  // NOLINT(*-mt-unsafe): no thread has started.
}

}  // namespace
}  // namespace bellhop::test

int main(int argc, char** argv) {
  using namespace bellhop;
  if (const char* turnstile = test::setting("TEST_TURNSTILE");
      turnstile != nullptr && is_update_trial()) {
    std::ifstream(turnstile).get();
  }
  // An option that may be given only once.
  std::string limit = "--max-jobs=99";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.push_back(limit.data());
  std::string option;
  if (const char* given = test::setting("TEST_OPTION")) {
    option = given;
    arguments.push_back(option.data());
  }

  Registry own;
  own.add("x.echo", [](const json::object& given) { return given; });
  own.add("x.body", [](Call& call) { call.set_reply_body("raw"); });
  own.add("x.fail", test::fail);
  own.add("x.fail_after", [](Call& call) { call.after_reply([] { test::fail({"number"}); }); });
  own.add("x.run", test::run_script);
  own.add_stream("x.run_many", test::run_many);
  own.add_stream("x.stream", test::stream_script);
  own.add_stream("x.stuck", test::stuck);
  own.add_stream("x.fail_late", test::fail_late);
  own.add_stream("x.shout", test::shout);
  if (const char* name = test::setting("TEST_METHOD")) own.add(name, [] {});
  return agent_main(static_cast<int>(arguments.size()), arguments.data(), std::move(own));
}
