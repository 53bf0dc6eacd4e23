#include "harness/descriptors.hpp"
#include "harness/flaky_proxy.hpp"
#include "harness/program.hpp"
#include "os/text_file.hpp"
#include "soak/workloads.hpp"
#include "support/words.hpp"

#include <boost/asio/detached.hpp>
#include <fmt/format.h>

#include <malloc.h>

#include <cmath>
#include <csignal>
#include <deque>
#include <map>

namespace bellhop::test::soak {
namespace {

using SteadyClock = std::chrono::steady_clock;

double resident_mib(pid_t pid) {
  const std::string pages = read_text_file(fmt::format("/proc/{}/statm", pid));
  return std::stod(std::string(words_of(pages).at(1))) * ::getpagesize() / (1 << 20);
}

/// Which freed pages stay resident is up to the host's program, and not to a library.
double own_heap_mib() {
  const struct mallinfo2 heap = ::mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / (1 << 20);
}

/// An agent behind a cable that breaks, and rounds of chores for it.
struct Soak : RunningAgent {
  Soak() { asio::co_spawn(loop.executor(), serve_echo(echo), asio::detached); }
  ~Soak() {
    echo.close();
    loop.settle();
  }

  std::size_t below(std::size_t limit) { return random() % limit; }

  void run_round() {
    const Folder folder;
    const std::array handles{Agent(loop.executor(), proxy.path()),
                             Agent(loop.executor(), proxy.path())};
    std::deque<Workspace> workspaces;
    std::vector<std::pair<std::string_view, Pending<void>>> running;
    for (std::size_t index = 0; index < 16; ++index) {
      const std::string own = folder / std::to_string(index);
      std::filesystem::create_directory(own);
      const std::size_t size = below(std::size_t{2} << below(22));
      workspaces.push_back({handles.at(index % 2), material.substr(below(1 << 20), size), own,
                            echo.local_endpoint().path()});
      const Workload& workload = workloads()[below(workloads().size())];
      running.emplace_back(workload.name, loop.start(workload.run(workspaces.back())));
    }
    running[below(running.size())].second.cancel();
    for (auto& [name, pending] : running) ++endings[ending_of(name, pending)];

    for (const Agent& handle : handles) handle.close();
    come_to_rest();
    for (const Workspace& workspace : workspaces) {
      if (!std::filesystem::exists(workspace.folder + "/file")) continue;
      CHECK((loop.wait(agent.read_file(workspace.folder + "/file")) == workspace.payload));
    }
  }

  static std::string ending_of(std::string_view name, Pending<void>& pending) {
    try {
      pending.get();
      return std::string(name);
    } catch (const boost::system::system_error& error) {
      const auto* ours = dynamic_cast<const Error*>(&error);
      if (ours != nullptr && ours->errc() == Errc::disconnected) return "cut";
      if (ours != nullptr && ours->errc() == Errc::cancelled) return "cancelled";
      if (error.code() == asio::error::operation_aborted) return "cancelled";
      throw;
    }
  }

  /// Threads close some descriptors, and start some jobs, a moment after their call has ended.
  void come_to_rest() {
    const auto limit = SteadyClock::now() + 1min;
    for (;;) {
      const AgentCounters counters = loop.wait(agent.status()).counters;
      const std::vector<JobInfo> jobs = loop.wait(agent.jobs());
      if (counters.connections == 1 && counters.calls_in_flight == 1 && jobs.empty() &&
          descriptors_of(program.pid()) <= agent_descriptors &&
          descriptors_of(::getpid()) <= own_descriptors) {
        return;
      }
      if (SteadyClock::now() > limit) {
        FAIL(output_of({"ls", "-l", fmt::format("/proc/{}/fd", program.pid()),
                        fmt::format("/proc/{}/fd", ::getpid())}));
      }
      for (const JobInfo& job : jobs) end_job(job.job);
    }
  }

  /// It outlives a chore that was cut short.
  void end_job(const std::string& name) {
    try {
      loop.wait(agent.signal(name, SIGKILL));
      loop.wait(agent.remove_job(name));
    } catch (const Error& error) {
      if (error.errc() != Errc::busy && error.errc() != Errc::not_found) throw;
    }
  }

  std::minstd_rand random{1};  // NOLINT(cert-msc*,*-seed)
  std::string material = noise(5 << 20);
  FlakyProxy proxy{loop, socket, 1 << 10, 16 << 20};
  asio::local::stream_protocol::acceptor echo{loop.executor(), home / "echo.sock"};
  std::size_t agent_descriptors = descriptors_of(program.pid());
  std::size_t own_descriptors = descriptors_of(::getpid());
  std::map<std::string, int> endings;
};

/// `tools/soak` sets it. Without it there are a few rounds, too few to say anything of memory.
std::optional<std::chrono::seconds> soak_time() {
  const char* seconds = std::getenv("BELLHOP_SOAK_SECONDS");  // NOLINT(concurrency-mt-unsafe)
  if (seconds == nullptr) return std::nullopt;
  return std::chrono::seconds(std::stoi(seconds));
}

TEST_CASE_FIXTURE(Soak, "mixed work through cuts arrives whole, and leaves nothing behind") {
  const std::optional<std::chrono::seconds> time = soak_time();
  const auto start = SteadyClock::now();
  std::vector<std::array<double, 2>> min_mib;
  for (int tenth = 1; tenth <= 10; ++tenth) {
    // The least of many, since an allocator keeps freed pages for a while.
    auto& [agent_mib, host_mib] = min_mib.emplace_back(std::array{HUGE_VAL, HUGE_VAL});
    do {
      run_round();
      agent_mib = std::min(agent_mib, resident_mib(program.pid()));
      host_mib = std::min(host_mib, own_heap_mib());
    } while (time && SteadyClock::now() < start + *time * tenth / 10);
    if (!time) continue;
    fmt::print(
        "{:3}%  agent: {:.2f} MiB resident, {} descriptors; host: {:.2f} MiB of heap, {} "
        "descriptors\n",
        tenth * 10, agent_mib, descriptors_of(program.pid()), host_mib, descriptors_of(::getpid()));
    REQUIRE(std::fflush(stdout) == 0);
  }
  for (const Workload& workload : workloads())
    CHECK_MESSAGE(endings[std::string(workload.name)] > 0, workload.name);
  CHECK(endings["cut"] > 0);
  if (!time) return;

  for (const auto& [ending, count] : endings) fmt::print("{:>10} {}\n", ending, count);
  for (const std::size_t side : {0U, 1U}) CHECK(min_mib.back()[side] < min_mib[2][side] + 1);
}

}  // namespace
}  // namespace bellhop::test::soak
