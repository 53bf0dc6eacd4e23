#include "command/display/output.hpp"
#include "command/display/status_view.hpp"
#include "command/subcommand.hpp"

#include <bellhop/version.hpp>

#include <fmt/format.h>

#include <array>

namespace bellhop::command {
namespace {

asio::awaitable<int> ping(const Context& context) {
  const json::value result = co_await context.agent.call("ping", context.with_deadline());
  if (context.flag("json")) {
    print_json(result);
  } else {
    const std::chrono::duration<double, std::milli> taken = Clock::now() - context.started;
    print(fmt::format("ready in {:.1f} ms\n", taken.count()));
  }
  co_return 0;
}

asio::awaitable<int> wait(const Context& context) {
  co_await context.agent.connect();
  if (context.flag("json")) print_json(params("ready", true));
  co_return 0;
}

// These two ask for JSON, not a typed report, so that a later agent's fields show.

asio::awaitable<int> status(const Context& context) {
  const json::value report = co_await context.agent.call("status", context.with_deadline());
  if (context.flag("json")) {
    print_json(report);
  } else {
    print_status(report);
  }
  co_return 0;
}

asio::awaitable<int> show_version(const Context& context) {
  const json::value report = co_await context.agent.call("version", context.with_deadline());
  if (context.flag("json")) {
    print_json(report);
  } else {
    const auto agent = from_result<VersionReport>(report);
    print(fmt::format("bellhop {}\n{} {} (protocol {})\n", version(), printable(agent.name),
                      printable(agent.version), agent.protocol));
  }
  co_return 0;
}

constexpr auto agent_table = std::to_array<Subcommand>({
    {"ping", "", "Check that the agent answers", "bellhop -c firecracker:/run/vm/v.sock:1023 ping",
     0, 0, ping},
    {"wait", "", "Retry until the agent answers, for 30 s by default", "bellhop wait --timeout 2m",
     0, 0, wait},
    {"status", "", "Show the agent's full report", "bellhop status --json", 0, 0, status},
    {"version", "", "Show the version of this program and of the agent", "bellhop version", 0, 0,
     show_version},
});

}  // namespace

std::span<const Subcommand> agent_subcommands() { return agent_table; }

}  // namespace bellhop::command
