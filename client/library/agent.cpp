#include "library/command_call.hpp"
#include "library/open_as.hpp"
#include "methods/exec.hpp"
#include "methods/stats.hpp"
#include "methods/status.hpp"

#include <bellhop/agent.hpp>

#include <boost/asio/this_coro.hpp>

namespace bellhop {
namespace {

/// Of the agent's own methods, only two can be called without a key. A user's methods, which start
/// with `x.`, may be `pre_auth`, and only the agent knows.
ConnectOptions with_key_policy(ConnectOptions options) {
  if (options.values().needs_key) return options;
  return options.needs_key([](std::string_view method) {
    return method != "ping" && method != "hello" && !method.starts_with("x.");
  });
}

asio::awaitable<ExecResult> refuse_terminal() {
  co_await asio::this_coro::executor;  // So that it throws when awaited, as any other failure does.
  throw Error(Errc::invalid_params, "a command on a terminal needs spawn or start")
      .with_field("pty");
}

template <class Target>
asio::awaitable<Agent> connect_to(Target target, ConnectOptions options) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  Agent agent(executor, std::move(target), options);
  co_await agent.connect();
  co_return agent;
}

}  // namespace

Agent::Agent(const executor_type& executor, const Address& address, const ConnectOptions& options)
    : Client(executor, address, with_key_policy(options)) {}

Agent::Agent(const executor_type& executor, Transport transport, const ConnectOptions& options)
    : Client(executor, std::move(transport), with_key_policy(options)) {}

asio::awaitable<void> Agent::ping(CallOptions options) const {
  return call<void>("ping", std::move(options));
}

asio::awaitable<VersionReport> Agent::version(CallOptions options) const {
  return call(methods::version, std::move(options));
}

asio::awaitable<StatusReport> Agent::status(CallOptions options) const {
  return call(methods::status, std::move(options));
}

asio::awaitable<StatsReport> Agent::stats(CallOptions options) const {
  return call(methods::stats, std::move(options));
}

asio::awaitable<ExecResult> Agent::exec(const Command& command, CallOptions options) const {
  if (command.values().pty) return refuse_terminal();
  const methods::ExecParams& params = command.values();
  if (!options.values().deadline) {
    options.deadline(methods::exec_deadline(params)).deadline_restarts();
  }
  return command_call(*this, params, call(methods::exec, params, std::move(options)));
}

asio::awaitable<ExecResult> Agent::exec(const Command& command, std::string input,
                                        CallOptions options) const {
  return exec(command, std::move(options).body(std::move(input)));
}

asio::awaitable<Process> Agent::spawn(const Command& command, CallOptions options) const {
  const methods::ExecStreamParams& params = command.values();  // Without what only a job has.
  return open_as<Process>(
      command_call(*this, params, open(methods::exec_stream, params, std::move(options))),
      Client(*this));
}

asio::awaitable<Agent> connect(Address address, ConnectOptions options) {
  return connect_to(std::move(address), std::move(options));
}

asio::awaitable<Agent> connect(Transport transport, ConnectOptions options) {
  return connect_to(std::move(transport), std::move(options));
}

}  // namespace bellhop
