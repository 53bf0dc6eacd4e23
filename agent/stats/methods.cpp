#include "stats/methods.hpp"

#include "exec/jobs/jobs.hpp"
#include "methods/stats.hpp"
#include "runtime/workers.hpp"
#include "stats/machine_stats.hpp"

namespace bellhop::agent::stats {
namespace {

asio::awaitable<StatsReport> gather_stats(std::shared_ptr<Workers> worker, const exec::Jobs& jobs) {
  auto reading = worker->run(&read_machine_stats);
  StatsReport report = co_await std::move(reading);
  report.commands = jobs.usage();
  co_return report;
}

}  // namespace

void add_methods(Registry& registry, const exec::Jobs& jobs) {
  registry.add(methods::stats, [&jobs, worker = std::make_shared<Workers>("stats", 1)] {
    return gather_stats(worker, jobs);
  });
}

}  // namespace bellhop::agent::stats
