#include "stats/methods.hpp"

#include "exec/jobs/jobs.hpp"
#include "methods/stats.hpp"
#include "os/workers.hpp"
#include "stats/machine_stats.hpp"

namespace bellhop::agent::stats {
namespace {

asio::awaitable<StatsReport> gather_stats(std::shared_ptr<Workers> worker, const exec::Jobs& jobs,
                                          bool shows_titles) {
  auto reading = worker->run(&read_machine_stats);
  StatsReport report = co_await std::move(reading);
  report.commands = jobs.usage();
  if (!shows_titles) {
    for (CommandStats& command : report.commands) command.title = {};
  }
  co_return report;
}

}  // namespace

void add_methods(Registry& registry, const exec::Jobs& jobs, bool shows_titles) {
  registry.add(methods::stats,
               [&jobs, shows_titles, worker = std::make_shared<Workers>("stats", 1)] {
                 return gather_stats(worker, jobs, shows_titles);
               });
}

}  // namespace bellhop::agent::stats
