#include "methods/stats.hpp"

#include "command/display/colour.hpp"
#include "command/display/output.hpp"
#include "command/display/prometheus.hpp"
#include "command/display/stats_view.hpp"
#include "command/option_values.hpp"
#include "command/subcommand.hpp"

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>

#include <array>

namespace bellhop::command {
namespace {

void add_stats_options(po::options_description& options) {
  // clang-format off
  options.add_options()
    ("watch,w", "repeat, with rates, until --timeout or Ctrl-C")
    ("interval", po::value<std::string>()->value_name("DURATION"),
     "the time between two reports of --watch (default: 1s)")
    ("prometheus", "use Prometheus's text format");
  // clang-format on
}

Duration watch_interval(const Context& context) {
  if (context.flag("prometheus") && (context.flag("json") || context.flag("watch"))) {
    throw UsageError("--prometheus does not go with --json or --watch");
  }
  if (context.flag("interval") && !context.flag("watch"))
    throw UsageError("--interval needs --watch");
  const Duration interval = parse_duration(context.text("interval").value_or("1s"));
  if (interval == Duration::zero()) throw UsageError("--interval must be more than zero");
  return interval;
}

/// Gives the report, for the next one to be compared with.
StatsReport show_report(const Context& context, const json::value& result,
                        const std::optional<StatsReport>& earlier) {
  auto report = from_result<StatsReport>(result);
  if (context.flag("json")) {
    print_json(result);  // As it came, so that a later agent's fields show.
  } else if (context.flag("prometheus")) {
    print(prometheus_text(report));
  } else {
    if (context.flag("watch") && takes_escapes(STDOUT_FILENO)) {
      print("\x1b[H\x1b[2J");  // Clears the screen.
    } else if (earlier) {
      print("\n");
    }
    print_stats(report, earlier);
  }
  return report;
}

asio::awaitable<int> show_stats(const Context& context) {
  const Duration interval = watch_interval(context);
  asio::steady_timer pause(co_await asio::this_coro::executor);
  for (std::optional<StatsReport> earlier;;) {
    try {
      const json::value result =
          co_await context.agent.call(std::string(methods::stats.name), context.with_deadline());
      earlier = show_report(context, result, earlier);
    } catch (const Error& error) {
      // The agent's clock may reach the deadline before this one does.
      const bool time_is_up = Clock::now() >= context.deadline() ||
                              (context.deadline() != never && error.errc() == Errc::timeout);
      if (earlier && time_is_up) co_return 0;
      if (error.errc() == Errc::unknown_method) {
        throw Error(error.errc(),
                    error.message() + "; it needs a newer agent, without --disable stats");
      }
      // An update or a snapshot costs a watch only this one report.
      const Errc code = error.errc();
      if (!earlier || (code != Errc::busy && code != Errc::stopped && code != Errc::disconnected))
        throw;
    }
    if (!context.flag("watch")) co_return 0;

    pause.expires_at(std::min(Clock::now() + interval, context.deadline()));
    co_await pause.async_wait(asio::use_awaitable);
    if (Clock::now() >= context.deadline()) co_return 0;
  }
}

constexpr auto stats_table = std::to_array<Subcommand>({
    {"stats", "[--watch [--interval DURATION]] [--prometheus]",
     "Show the guest's CPU, memory, disks and network, and each command's use",
     "bellhop stats --prometheus", 0, 0, show_stats, add_stats_options},
});

}  // namespace

std::span<const Subcommand> stats_subcommands() { return stats_table; }

}  // namespace bellhop::command
