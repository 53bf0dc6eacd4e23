#include "library/exec/shell_prelude.hpp"
#include "library/random_name.hpp"
#include "library/reject.hpp"
#include "support/encoding.hpp"
#include "support/suspend.hpp"
#include "support/words.hpp"

#include <bellhop/agent.hpp>

#include <boost/asio/system_executor.hpp>
#include <fmt/format.h>

#include <atomic>

namespace bellhop {
namespace {

constexpr std::chrono::seconds shell_step_timeout(30);

/// Runs one of the commands that start a session, and gives its output.
asio::awaitable<std::string> run_opening_step(Agent agent, Command command, ShellOptions options) {
  const methods::ExecParams& values = options.values();
  if (values.cwd) command.cwd(*values.cwd);
  if (values.user) command.user(*values.user);
  if (values.env) {
    for (const auto& [name, value] : *values.env) command.env(name, value.value());
  }
  const ExecResult result = co_await agent.exec(command.timeout(shell_step_timeout));
  if (result.ok()) co_return std::string(trim(result.out.str()));
  reject(Errc::io,
         fmt::format("the shell session did not start: {}", excerpt(trim(result.err.str()), 500)));
}

Error closed_session_error() { return {Errc::closed, "this shell session is closed"}; }

asio::awaitable<ExecResult> refuse_closed_session() {
  throw closed_session_error();
  co_return ExecResult();
}

}  // namespace

struct ShellSession::State {
  Agent agent;
  std::optional<std::string> user;
  std::string program;
  std::string directory = "/tmp/.bellhop-shell-" + random_name();
  mutable std::atomic<bool> is_closed = false;

  /// The session restores its own directory, and the one that it started in may be gone.
  Command in_root(Command command) const {
    if (user) command.user(*user);
    return std::move(command).cwd("/");
  }

  Command wrap(std::string_view line, const char* turn) const {
    // The space keeps `eval` from taking a leading dash for an option.
    const std::string script =
        fmt::format(R"(eval "$1"; eval {}; {{ __bellhop_save; }} 9>&2 2>/dev/null)",
                    shell_quoted(fmt::format(" {}", line)));
    return Command(program, "-c", script, program, shell_prelude, directory, turn);
  }
};

ShellSession::ShellSession() noexcept = default;

asio::awaitable<ShellSession> ShellSession::open(Agent agent, ShellOptions options) {
  const auto state = std::make_shared<State>();
  state->agent = agent;
  state->user = options.values().user;
  state->program =
      co_await run_opening_step(agent, Command::shell("command -v bash || echo /bin/sh"), options);
  co_await run_opening_step(agent, state->wrap("", "new"), options);
  ShellSession session;
  session.state_ = state;
  co_return session;
}

asio::any_io_executor ShellSession::get_executor() const {
  return state_ ? state_->agent.get_executor() : asio::system_executor();
}

Command ShellSession::command(std::string_view line) const {
  if (!state_ || state_->is_closed) throw closed_session_error();
  return state_->in_root(state_->wrap(line, "next"));
}

asio::awaitable<ExecResult> ShellSession::run(
    std::string_view line, std::optional<std::chrono::milliseconds> timeout) const {
  if (!state_ || state_->is_closed) return refuse_closed_session();
  Command wrapped = command(line);
  if (timeout) wrapped.timeout(*timeout);
  return state_->agent.exec(wrapped);
}

asio::awaitable<void> ShellSession::close() const {
  if (!state_) return drop_result(refuse_closed_session());
  state_->is_closed = true;
  Command removal = state_->in_root(Command{"rm", "-rf", state_->directory});
  return drop_result(state_->agent.exec(removal.timeout(shell_step_timeout)));
}

asio::awaitable<ShellSession> Agent::shell(const ShellOptions& options) const {
  return ShellSession::open(*this, options);
}

}  // namespace bellhop
