#include "boot/basics.hpp"
#include "boot/sequence.hpp"
#include "exec/methods.hpp"
#include "machine/power.hpp"
#include "runtime/log.hpp"
#include "runtime/process.hpp"
#include "service.hpp"

#include <bellhop/agent_main.hpp>
#include <bellhop/error.hpp>

#include <fmt/format.h>

#include <cstdlib>
#include <iostream>

namespace bellhop::agent {
namespace {

constexpr int exit_usage = 2;
constexpr int exit_failure = 3;

struct Ending {
  int status = EXIT_SUCCESS;
  std::string reason = {};
};

Ending run(Invocation invocation, Warnings warnings, Registry own) {
  try {
    take_handover(invocation);
  } catch (const std::exception& error) {
    return {exit_failure, fmt::format("cannot take over from the last agent: {}", error.what())};
  }
  const std::optional<Handover>& handover = invocation.handover;
  if (handover && handover->machine_warnings) warnings = Warnings(*handover->machine_warnings);

  std::optional<Options> options;
  try {
    const bool must_boot = invocation.is_machine_init && !handover;
    options = must_boot ? boot::boot_machine(invocation, warnings) : parse_options(invocation);
  } catch (const std::exception& error) {
    return {exit_usage, error.what()};
  }
  if (!options) return {};

  const Log log(options->log_level);
  for (const std::string& word : options->stray_words) {
    log(LogLevel::warning, fmt::format("ignoring the word \"{}\"", word));
  }
  try {
    run_service(invocation, std::move(*options), warnings, std::move(own));
  } catch (const Error& error) {
    // As for an inherited vsock listener without keys, which no look at the options could tell.
    return {error.errc() == Errc::invalid_params ? exit_usage : exit_failure, error.what()};
  } catch (const std::exception& error) {
    return {exit_failure, error.what()};
  }
  return {};
}

int report(const Ending& ending) {
  if (ending.status != EXIT_SUCCESS) std::cerr << program_name << ": " << ending.reason << '\n';
  if (ending.status == exit_usage) std::cerr << "Try '" << program_name << " --help'.\n";
  return ending.status;
}

}  // namespace
}  // namespace bellhop::agent

boost::asio::awaitable<bellhop::ExecResult> bellhop::run_command(Call& call, const Command& command,
                                                                 std::string input) {
  return agent::exec::CommandRunner::current().run(call, command, std::move(input));
}

boost::asio::awaitable<bellhop::Outcome> bellhop::stream_command(Stream& stream,
                                                                 const Command& command) {
  return agent::exec::CommandRunner::current().stream(stream, command);
}

int bellhop::agent_main(int argc, char** argv, Registry own) {
  using namespace agent;
  const Words arguments(argv + std::min(argc, 1), argv + argc);
  const bool is_init = boot::claim_init();

  // After an update, the machine stays as its users have since made it.
  const Words failures = is_init && !is_handed_over() ? boot::set_up_basics() : Words();
  prepare_process();
  if (is_init) machine::end_vm_on_crash();
  Warnings warnings;
  for (const std::string& failure : failures) warnings.add(failure);

  const Ending ending = run({arguments, is_init}, std::move(warnings), std::move(own));
  if (is_init) machine::end_vm(ending.reason);
  return report(ending);
}
