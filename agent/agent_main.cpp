#include "machine/boot.hpp"
#include "machine/power.hpp"
#include "runtime/log.hpp"
#include "runtime/process.hpp"
#include "service.hpp"

#include <bellhop/agent_main.hpp>
#include <bellhop/error.hpp>

#include <fmt/core.h>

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

Ending run(const Invocation& invocation, Registry own) {
  std::optional<Options> options;
  try {
    options = parse_options(invocation);
  } catch (const std::exception& error) {
    return {exit_usage, error.what()};
  }
  if (!options) return {};

  const Log log(options->log_level);
  for (const std::string& word : options->stray_words) {
    log(LogLevel::warning, fmt::format("ignoring the word \"{}\"", word));
  }
  try {
    run_service(invocation, std::move(*options), std::move(own));
  } catch (const Error& error) {
    // As for an inherited vsock listener without keys, which no look at the options could tell.
    return {error.errc() == Errc::invalid_params ? exit_usage : exit_failure, error.what()};
  } catch (const std::exception& error) {
    return {exit_failure, error.what()};
  }
  return {};
}

Ending start(Invocation invocation, Registry own) {
  try {
    take_handover(invocation);
  } catch (const std::exception& error) {
    return {exit_failure, fmt::format("cannot take over from the last agent: {}", error.what())};
  }
  return run(invocation, std::move(own));
}

[[noreturn]] void run_as_machine_init(const Invocation& invocation, Registry own) {
  // After an update, the machine stays as its users have since made it.
  const Words warnings = is_handed_over() ? Words() : machine::boot();
  prepare_process();
  machine::end_vm_on_crash();
  const Log log(LogLevel::warning);
  for (const std::string& warning : warnings) log(LogLevel::warning, warning);
  machine::end_vm(start(invocation, std::move(own)).reason);
}

}  // namespace
}  // namespace bellhop::agent

int bellhop::agent_main(int argc, char** argv, Registry own) {
  using namespace agent;
  const Invocation invocation{.arguments = {argv + std::min(argc, 1), argv + argc},
                              .is_machine_init = machine::claim_init()};
  if (invocation.is_machine_init) run_as_machine_init(invocation, std::move(own));

  prepare_process();
  const auto [status, reason] = start(invocation, std::move(own));
  if (status != EXIT_SUCCESS) std::cerr << program_name << ": " << reason << '\n';
  if (status == exit_usage) std::cerr << "Try '" << program_name << " --help'.\n";
  return status;
}
