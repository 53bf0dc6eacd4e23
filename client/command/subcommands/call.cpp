#include "command/attach/stdin_forwarder.hpp"
#include "command/display/output.hpp"
#include "command/standard_streams.hpp"
#include "command/subcommand.hpp"
#include "os/posix.hpp"
#include "support/suggestions.hpp"

#include <bellhop/server_info.hpp>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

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

/// Throws if there is no such method.
asio::awaitable<bool> is_stream(const Context& context) {
  const std::string& method = context.operands[0];
  const auto server =
      co_await context.agent.call<ServerInfo>("hello", json::object(), context.with_deadline());
  if (std::ranges::count(server.methods, method) == 0) {
    throw Error(Errc::unknown_method, fmt::format("the server has no method `{}`{}", method,
                                                  did_you_mean(method, server.methods)));
  }
  co_return std::ranges::count(server.streams, method) > 0;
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
  ClientStream stream =
      co_await context.agent.open(context.operands[0], given, context.with_deadline());
  // To end its input unasked would be an act of its own, such as emptying a file.
  if (stream.takes_input() && !context.flag("input")) {
    throw UsageError("this stream takes input, so it was cancelled: name its channel with -i");
  }
  if (as_json) print_json(params("start", stream.start_result()));

  std::optional<StdinForwarder> stdin_forwarder;
  if (const auto channel = context.text("input")) {
    stdin_forwarder.emplace(StdinForwarder::Sink{
        [&stream, channel](std::string bytes) { return stream.write(*channel, std::move(bytes)); },
        [&stream] { return end_stream(stream); }, [&stream] { stream.cancel(); }});
  }

  try {
    while (const std::optional<Chunk> chunk = co_await stream.read()) show_chunk(*chunk, as_json);
    const json::value result = co_await stream.wait();
    if (as_json) {
      print_json(params("result", result));
    } else if (result != json::object()) {
      print_error("the result is " + json::serialize(result));
    }
  } catch (const Error&) {
    if (stdin_forwarder) stdin_forwarder->finish();  // It may be the cause.
    throw;
  }
}

asio::awaitable<void> call_unary(const Context& context, const json::value& given) {
  const Reply reply =
      co_await context.agent.call<Reply>(context.operands[0], given, context.with_deadline());
  print_json(reply.result);
  if (!reply.body.empty()) {
    print_error(fmt::format("the response's body of {} bytes is not shown", reply.body.size()));
  }
}

asio::awaitable<int> call(const Context& context) {
  const json::value given = parse_params(context.operands);
  bool streams = context.flag("input");
  if (streams) require_standard_input();
  if (!streams) streams = co_await is_stream(context);
  auto calling = streams ? call_stream(context, given) : call_unary(context, given);
  co_await std::move(calling);
  co_return 0;
}

constexpr auto call_table = std::to_array<Subcommand>({
    {"call", "[-i CHANNEL] METHOD [JSON]", "Call any method, and print its result or its stream",
     R"(bellhop call fs.stat '{"path": "/etc/passwd"}')", 1, 2, call, add_call_options},
});

}  // namespace

std::span<const Subcommand> call_subcommands() { return call_table; }

}  // namespace bellhop::command
