#include "command/advice.hpp"
#include "command/command_line.hpp"
#include "command/display/output.hpp"
#include "command/display/tracer.hpp"
#include "command/standard_streams.hpp"
#include "os/posix.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>

namespace bellhop::command {
namespace {

bool was_not_reached(const Error& error) {
  switch (error.errc()) {
    case Errc::unreachable:
    case Errc::disconnected:
    case Errc::stopped:
    case Errc::bad_reply: return true;
    case Errc::timeout: return error.delivery() != Delivery::answered;
    default: return false;
  }
}

void add_connection(Context& context, const asio::any_io_executor& executor,
                    const CommandLine& line) try {
  const Subcommand& subcommand = *line.subcommand();
  if (subcommand.kind == Subcommand::Kind::local) return;
  ConnectOptions options;
  if (context.timeout) {
    // A command's own timeout may be too short to connect in.
    const bool is_too_short = subcommand.runs_command() && *context.timeout > Duration::zero() &&
                              *context.timeout < options.values().timeout;
    if (!is_too_short) options.timeout(*context.timeout);
  }
  if (subcommand.kind != Subcommand::Kind::keyless) {
    for (const std::string& path : line.key_files()) options.key(PrivateKey::load(path));
  }
  if (context.flag("trace")) options.trace(make_tracer());
  context.address = line.address();
  context.agent = Agent(executor, *context.address, options);
} catch (const Error& error) {
  throw UsageError(error.message());
}

int own_failure(const CommandLine& line, int status) {
  const Subcommand* subcommand = line.subcommand();
  return subcommand != nullptr && subcommand->passes_status_on() ? exit_own_failure : status;
}

int run(const CommandLine& line) {
  require_standard_output();  // Now, and not once the guest has been changed.

  // Its own thread keeps the connection alive while this one is blocked on a pager.
  asio::thread_pool connection_thread(1);
  Context context = line.context();
  add_connection(context, connection_thread.get_executor(), line);

  // Even on a failure the loop must run out, since until then that thread may be using it.
  asio::io_context loop(1);
  std::exception_ptr failure;
  int status = 0;
  asio::co_spawn(loop, line.subcommand()->run(context), [&](std::exception_ptr error, int result) {
    failure = std::move(error);
    status = result;
  });
  loop.run();
  try {
    if (failure) std::rethrow_exception(failure);
    return status;
  } catch (const Error& error) {
    report(error.message(), advice_for(error, context));
    return own_failure(line, was_not_reached(error) ? exit_unreached : exit_refused);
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
