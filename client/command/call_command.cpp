#include "output.hpp"
#include "stdin_pump.hpp"
#include "subcommand.hpp"
#include "support/posix.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <array>

namespace bellhop::command {
namespace {

void add_call_options(po::options_description& options) {
  options.add_options()("input,i", po::value<std::string>()->value_name("CHANNEL"),
                        "for a stream: send standard input on this channel");
}

json::value parse_params(const Words& operands) {
  if (operands.size() < 2) return json::object();
  boost::system::error_code error;
  json::value params = json::parse(operands[1], error);
  if (error) throw UsageError("the params are not JSON: " + error.message());
  if (!params.is_object()) throw UsageError("the params must be a JSON object");
  return params;
}

/// `hello` does not say which methods stream, so this refusal has to. Nothing has run by then.
bool says_it_streams(const Error& error) {
  return error.field() == "window" && error.message().ends_with("needs a `window`");
}

asio::awaitable<void> end_stream(ClientStream& stream) {
  stream.end();
  co_return;
}

void show_chunk(const Chunk& chunk, bool as_json) {
  if (as_json) {
    print_json(params("channel", chunk.channel, "data", Bytes(chunk.bytes)));
  } else if (chunk.channel == "stderr") {
    write_all(STDERR_FILENO, chunk.bytes, "standard error");
  } else {
    print(chunk.bytes);
  }
}

asio::awaitable<void> call_stream(const Context& context, const json::value& given) {
  const bool as_json = context.flag("json");
  ClientStream stream = co_await context.agent.open(context.operands[0], given, context.bounded());
  if (as_json) print_json(params("start", stream.start_result()));

  std::optional<StdinPump> pump;
  if (const auto channel = context.text("input")) {
    pump.emplace(StdinPump::Sink{
        [&stream, channel](std::string bytes) { return stream.write(*channel, std::move(bytes)); },
        [&stream] { return end_stream(stream); }, [&stream] { stream.cancel(); }});
  } else {
    stream.end();
  }

  try {
    while (const std::optional<Chunk> chunk = co_await stream.read()) show_chunk(*chunk, as_json);
    const json::value result = co_await stream.wait();
    if (as_json) {
      print_json(params("result", result));
    } else if (result != json::object()) {
      complain("the result is " + json::serialize(result));
    }
  } catch (const Error&) {
    if (pump) pump->finish();  // It may be the cause.
    throw;
  }
}

/// Gives false if the method turns out to be a stream.
asio::awaitable<bool> call_unary(const Context& context, const json::value& given) {
  try {
    const Reply reply =
        co_await context.agent.call<Reply>(context.operands[0], given, context.bounded());
    print_json(reply.result);
    if (!reply.body.empty()) {
      complain(fmt::format("the response's body of {} bytes is not shown", reply.body.size()));
    }
    co_return true;
  } catch (const Error& error) {
    if (!says_it_streams(error)) throw;
    co_return false;
  }
}

asio::awaitable<int> call(const Context& context) {
  const json::value given = parse_params(context.operands);
  bool is_done = false;
  if (!context.flag("input")) is_done = co_await call_unary(context, given);
  if (!is_done) co_await call_stream(context, given);
  co_return 0;
}

constexpr auto call_table = std::to_array<Subcommand>({
    {"call", "[-i CHANNEL] METHOD [JSON]", "Call any method, and print its result or its stream", 1,
     2, call, add_call_options},
});

}  // namespace

std::span<const Subcommand> call_subcommands() { return call_table; }

}  // namespace bellhop::command
