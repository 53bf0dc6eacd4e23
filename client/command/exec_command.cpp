#include "output.hpp"
#include "overtime.hpp"
#include "stdin_pump.hpp"
#include "subcommand.hpp"
#include "support/posix.hpp"

#include <array>
#include <cstdlib>

namespace bellhop::command {
namespace {

// As `timeout` and the shell have them.
constexpr int exit_timed_out = 124;
constexpr int exit_not_runnable = 126;
constexpr int exit_not_found = 127;

void add_exec_options(po::options_description& options) {
  // clang-format off
  options.add_options()
    ("interactive,i", "pass standard input on; otherwise the command reads end of file")
    ("workdir,w", po::value<std::string>()->value_name("DIR"), "run in this directory")
    ("env,e", po::value<Words>()->value_name("K=V"),
     "set a variable, or with K alone, pass on its value here; may be repeated");
  // clang-format on
}

void add_variable(Command& command, const std::string& word) {
  const std::size_t equals = word.find('=');
  if (equals != std::string::npos) {
    command.env(word.substr(0, equals), word.substr(equals + 1));
  } else if (const char* value = ::secure_getenv(word.c_str())) {
    command.env(word, value);
  }
}

Command make_command(const Context& context) {
  Command command(context.operands.front());
  for (const std::string& word : std::span(context.operands).subspan(1)) command.arg(word);
  command.timeout(context.timeout.value_or(Duration::zero()));
  if (const auto directory = context.text("workdir")) command.cwd(*directory);
  if (context.flag("interactive")) command.open_stdin();
  for (const std::string& word : context.words("env")) add_variable(command, word);
  return command;
}

asio::awaitable<Outcome> relay_output(Process& process, Overtime& overtime) {
  while (const std::optional<Chunk> chunk = co_await process.read()) {
    const Time before = Clock::now();
    if (chunk->channel == "stdout") {
      print(chunk->bytes);
    } else {
      write_all(STDERR_FILENO, chunk->bytes, "standard error");
    }
    overtime.excuse(Clock::now() - before);
  }
  co_return co_await process.wait();
}

asio::awaitable<Outcome> run_live(const Context& context, const Command& command) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  Overtime overtime(executor, context.agent, methods::exec_deadline(command.params()));
  Process process;
  std::optional<StdinPump> pump;
  try {
    process = co_await context.agent.spawn(command);
    overtime.on_start();
    if (context.flag("interactive")) pump.emplace(process);
    co_return co_await relay_output(process, overtime);
  } catch (const Error&) {
    // Either of these may be the cause of this failure.
    if (overtime.ran_out()) throw Error(Errc::timeout, "the agent did not keep to the timeout");
    if (pump) pump->finish();
    throw;
  }
}

asio::awaitable<Outcome> run_for_json(const Context& context, const Command& command) {
  if (context.flag("interactive")) throw UsageError("--json and -i do not go together");
  const ExecResult result = co_await context.agent.exec(command);
  print_json(to_json(result));
  co_return result;
}

int exit_status(const Outcome& outcome) {
  if (outcome.reason == ExitReason::timeout) return exit_timed_out;
  if (outcome.exit_code >= 0 && outcome.exit_code <= 255) return outcome.exit_code;
  // The shell would see only its low byte, and could take it for success.
  throw Error(Errc::bad_reply, fmt::format("the agent gave the exit code {}", outcome.exit_code));
}

asio::awaitable<int> exec(const Context& context) {
  const Command command = make_command(context);
  try {
    auto running =
        context.flag("json") ? run_for_json(context, command) : run_live(context, command);
    const Outcome outcome = co_await std::move(running);
    co_return exit_status(outcome);
  } catch (const Error& error) {
    if (error.field() != "cmd" || error.errc() == Errc::invalid_params) throw;
    complain(error.message());
    co_return error.errc() == Errc::not_found ? exit_not_found : exit_not_runnable;
  }
}

constexpr auto exec_table = std::to_array<Subcommand>({
    {"exec", "[-i] [-w DIR] [-e K=V]... [--] CMD [ARG]...",
     "Run a command with live output, and exit with its status", 1, any_number, exec,
     add_exec_options, true},
});

}  // namespace

std::span<const Subcommand> exec_subcommands() { return exec_table; }

}  // namespace bellhop::command
