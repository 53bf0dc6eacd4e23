#include "library/exec/job_calls.hpp"

#include "library/shared_deadline.hpp"
#include "methods/jobs.hpp"
#include "support/access.hpp"
#include "support/suspend.hpp"

#include <bellhop/agent.hpp>

namespace bellhop {
namespace {

asio::awaitable<std::vector<JobInfo>> decode_jobs(asio::awaitable<methods::JobList> listing) {
  const methods::JobList list = co_await std::move(listing);
  std::vector<JobInfo> jobs;
  jobs.reserve(list.jobs.size());
  for (const json::value& job : list.jobs) jobs.push_back(methods::decode_job(job));
  co_return jobs;
}

}  // namespace

asio::awaitable<void> send_signal(const Client& client, std::string job, const Signal& signal,
                                  CallOptions options) {
  methods::SignalParams params = params_of(signal);
  params.job = std::move(job);
  return drop_result(client.call("exec.signal", params, std::move(options)));
}

asio::awaitable<void> send_size(const Client& client, std::string job, TerminalSize size,
                                CallOptions options) {
  const methods::ResizeParams params{{std::move(job)}, size};
  return drop_result(client.call("exec.resize", params, std::move(options)));
}

asio::awaitable<Job> Agent::start(const Command& command, std::string name,
                                  CallOptions options) const {
  methods::StartParams params = params_of(command);
  if (!name.empty()) params.job = std::move(name);
  return to_job(*this, call<methods::StartResult>("exec.start", params, std::move(options)),
                params.pty.has_value());
}

asio::awaitable<Job> Agent::to_job(Client self, asio::awaitable<methods::StartResult> starting,
                                   bool has_terminal) {
  methods::StartResult started = co_await std::move(starting);
  co_return Job(std::move(self), std::move(started), has_terminal, Job::Position());
}

asio::awaitable<Job> Agent::attach(std::string name, Job::Position from,
                                   const CallOptions& options) const {
  methods::StartResult identity;
  identity.job = std::move(name);
  return attached(Job(*this, std::move(identity), false, from),
                  SharedDeadline(values_of(options).deadline).next_call());
}

asio::awaitable<Job> Agent::attached(Job job, CallOptions options) {
  // A stream's deadline is for all of it, so one that has a deadline is not kept.
  const bool has_deadline = values_of(options).deadline.has_value();
  co_await job.open(std::move(options));
  if (has_deadline) job.stream_.reset();
  co_return job;
}

asio::awaitable<std::vector<JobInfo>> Agent::jobs(CallOptions options) const {
  return decode_jobs(call<methods::JobList>("exec.list", std::move(options)));
}

asio::awaitable<void> Agent::signal(std::string job, const Signal& signal,
                                    CallOptions options) const {
  return send_signal(*this, std::move(job), signal, std::move(options));
}

asio::awaitable<void> Agent::remove_job(std::string name, CallOptions options) const {
  const methods::JobParams params{std::move(name)};
  return drop_result(call("exec.remove", params, std::move(options)));
}

}  // namespace bellhop
