#include "command/advice.hpp"
#include "command/command_line.hpp"
#include "command/display/output.hpp"
#include "command/display/tracer.hpp"
#include "command/standard_streams.hpp"
#include "os/posix.hpp"

#include <bellhop/sandbox.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>

#include <thread>

namespace bellhop::command {
namespace {

void add_connection(Context& context, const asio::any_io_executor& executor,
                    const CommandLine& line, const std::optional<SandboxInfo>& target) try {
  const Subcommand& subcommand = *line.subcommand();
  ConnectOptions options;
  if (context.timeout) {
    // A command's own timeout may be too short to connect in.
    const bool is_too_short = subcommand.runs_command() && *context.timeout > Duration::zero() &&
                              *context.timeout < options.values().timeout;
    if (!is_too_short) options.timeout(*context.timeout);
  }
  if (subcommand.kind != Subcommand::Kind::keyless) {
    const std::string_view usual_key =
        target ? target->key.str() : environment_variable("BELLHOP_KEY");
    for (const std::string& path : line.key_files(usual_key)) options.key(PrivateKey::load(path));
  }
  if (context.flag("trace")) options.trace(make_tracer());
  context.address = target ? Address(target->address.str()) : line.address();
  context.agent = Agent(executor, *context.address, options);
} catch (const Error& error) {
  throw UsageError(error.message());
}

int own_failure(const CommandLine& line, int status) {
  const Subcommand* subcommand = line.subcommand();
  return subcommand != nullptr && subcommand->passes_status_on() ? exit_own_failure : status;
}

int run_subcommand(const CommandLine& line, Context& context,
                   const asio::any_io_executor& connection_executor) {
  if (line.subcommand()->kind != Subcommand::Kind::local) {
    context.sandbox_id = line.sandbox_id();
    std::optional<SandboxInfo> target;
    if (context.sandbox_id) target = SandboxHome().find(*context.sandbox_id);
    add_connection(context, connection_executor, line, target);
  }

  // Even on a failure the loop must run out, since until then that thread may be using it.
  asio::io_context loop(1);
  std::exception_ptr failure;
  int status = 0;
  asio::co_spawn(loop, line.subcommand()->run(context), [&](std::exception_ptr error, int result) {
    failure = std::move(error);
    status = result;
  });
  loop.run();
  if (failure) std::rethrow_exception(failure);
  return status;
}

/// If the connection to a sandbox was lost because its VM ended, gives the error that says why.
Error find_cause(const Error& error, const Context& context) try {
  const bool is_loss = error.errc() == Errc::disconnected || error.errc() == Errc::unreachable;
  if (!is_loss || !context.sandbox_id) return error;
  // A VMM's sockets close a moment before its monitor knows that it has ended.
  for (int looks = 0; looks < 50; ++looks) {
    SandboxHome().find(*context.sandbox_id);
    std::this_thread::sleep_for(Duration(10));
  }
  return error;
} catch (const Error& cause) {
  if (cause.errc() == Errc::stopped) return cause;
  return {Errc::stopped, fmt::format("the sandbox {} was deleted", *context.sandbox_id)};
}

int run(const CommandLine& line) {
  require_standard_output();  // Now, and not once the guest has been changed.

  // Its own thread keeps the connection alive while this one is blocked on a pager.
  asio::thread_pool connection_thread(1);
  Context context = line.context();
  try {
    return run_subcommand(line, context, connection_thread.get_executor());
  } catch (const Error& failure) {
    const Error error = find_cause(failure, context);
    if (context.is_launcher() && error.errc() == Errc::invalid_params)
      throw UsageError(error.message());
    report_failure(error, context);
    return own_failure(line, counts_as_unreached(error) ? exit_unreached : exit_refused);
  }
}

int misused(const CommandLine& line, std::string_view complaint) {
  const std::string name =
      line.subcommand() != nullptr ? fmt::format(" {}", line.subcommand()->name) : "";
  report(complaint, fmt::format("Try 'bellhop{} --help'.", name));
  return own_failure(line, exit_usage);
}

int run_and_report(const Words& words) {
  CommandLine line;
  try {
    return line.parse(words) ? run(line) : 0;
  } catch (const po::error& error) {
    return misused(line, error.what());
  } catch (const UsageError& error) {
    return misused(line, error.what());
  } catch (const std::exception& error) {
    report(error.what(), {});
    return own_failure(line, exit_refused);
  }
}

}  // namespace
}  // namespace bellhop::command

int main(int argc, char** argv) {
  bellhop::keep_standard_descriptors_closed();
  return bellhop::command::run_and_report({argv + std::min(argc, 1), argv + argc});
}
