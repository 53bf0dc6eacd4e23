#include "machine/boot.hpp"
#include "machine/power.hpp"
#include "runtime/log.hpp"
#include "runtime/process.hpp"
#include "service.hpp"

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

Ending run(const Words& arguments, bool is_machine_init) {
  std::optional<Options> options;
  try {
    options = parse_options(arguments, is_machine_init);
  } catch (const std::exception& error) {
    return {exit_usage, error.what()};
  }
  if (!options) return {};

  const Log log(options->log_level);
  for (const std::string& word : options->stray_words) {
    log(LogLevel::warning, fmt::format("ignoring the word \"{}\"", word));
  }
  try {
    run_service(std::move(*options), is_machine_init);
  } catch (const Error& error) {
    // As for an inherited vsock listener without keys, which no look at the options could tell.
    return {error.errc() == Errc::invalid_params ? exit_usage : exit_failure, error.what()};
  } catch (const std::exception& error) {
    return {exit_failure, error.what()};
  }
  return {};
}

[[noreturn]] void run_as_machine_init(const Words& arguments) {
  const Words warnings = machine::boot();
  prepare_process();
  machine::end_vm_on_crash();
  const Log log(LogLevel::warning);
  for (const std::string& warning : warnings) log(LogLevel::warning, warning);
  machine::end_vm(run(arguments, true).reason);
}

}  // namespace
}  // namespace bellhop::agent

int main(int argc, char** argv) {
  using namespace bellhop::agent;
  const Words arguments(argv + std::min(argc, 1), argv + argc);
  if (machine::claim_init()) run_as_machine_init(arguments);

  prepare_process();
  const auto [status, reason] = run(arguments, false);
  if (status != EXIT_SUCCESS) std::cerr << program_name << ": " << reason << '\n';
  if (status == exit_usage) std::cerr << "Try '" << program_name << " --help'.\n";
  return status;
}
