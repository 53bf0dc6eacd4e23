#include "library/exec/job_calls.hpp"

#include "library/command_call.hpp"
#include "library/open_as.hpp"
#include "library/shared_deadline.hpp"
#include "methods/jobs.hpp"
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
  methods::SignalParams params = signal.values();
  params.job = std::move(job);
  auto sending = drop_result(client.call(methods::exec_signal, params, std::move(options)));
  if (!params.background) return sending;
  return needing_feature(client, methods::background_feature, "a signal for background processes",
                         std::move(sending));
}

asio::awaitable<void> send_size(const Client& client, std::string job, TerminalSize size,
                                CallOptions options) {
  const methods::ResizeParams params{{std::move(job)}, size};
  return client.call(methods::exec_resize, params, std::move(options));
}

asio::awaitable<Job> Agent::start(const Command& command, std::string name,
                                  CallOptions options) const {
  methods::StartParams params = command.values();
  if (!name.empty()) params.job = std::move(name);
  return open_as<Job>(
      command_call(*this, params, call(methods::exec_start, params, std::move(options))),
      Client(*this), params.pty.has_value(), Job::Position());
}

asio::awaitable<Job> Agent::attach(std::string name, Job::Position from,
                                   const CallOptions& options) const {
  methods::StartResult identity;
  identity.job = std::move(name);
  return Job::attach(Job(std::move(identity), *this, false, from),
                     SharedDeadline(options.values().deadline).next_call());
}

asio::awaitable<std::vector<JobInfo>> Agent::jobs(CallOptions options) const {
  return decode_jobs(call(methods::exec_list, std::move(options)));
}

asio::awaitable<void> Agent::signal(std::string job, const Signal& signal,
                                    CallOptions options) const {
  return send_signal(*this, std::move(job), signal, std::move(options));
}

asio::awaitable<void> Agent::remove_job(std::string name, CallOptions options) const {
  const methods::JobParams params{std::move(name)};
  return call(methods::exec_remove, params, std::move(options));
}

}  // namespace bellhop
