#pragma once

#include "support/time.hpp"

#include <bellhop/agent.hpp>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace bellhop::command {

namespace po = boost::program_options;
using Words = std::vector<std::string>;

inline constexpr int exit_refused = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_unreached = 3;

/// For a subcommand that passes on the status of a guest's command, and so cannot use those above.
inline constexpr int exit_own_failure = 125;
inline constexpr int exit_timed_out = 124;  // As `timeout` has it.

struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

/// What a subcommand is run with.
struct Context {
  Agent agent;
  po::variables_map options;
  Words operands;
  std::optional<Duration> timeout;
  Time started = Clock::now();
  std::optional<Address> address = {};

  bool flag(const char* name) const { return options.contains(name); }

  std::optional<std::string> text(const char* name) const {
    return flag(name) ? std::optional(options[name].as<std::string>()) : std::nullopt;
  }

  Words words(const char* name) const { return flag(name) ? options[name].as<Words>() : Words(); }

  /// When `--timeout` runs out.
  Time limit() const { return timeout ? expiry(started, *timeout) : never; }

  /// `options`, with what is left of `--timeout` as their deadline.
  template <class Options = CallOptions>
  Options bounded(Options options = Options()) const {
    if (timeout) options.deadline(time_left(limit()));
    return options;
  }

  /// The same, and with the user of `-u`.
  template <class Options>
  Options for_files(Options options = Options()) const {
    if (const auto user = text("user")) options.user(*user);
    return bounded(std::move(options));
  }
};

struct Subcommand {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::size_t least_operands = 0;
  std::size_t most_operands = 0;

  /// It runs on the main thread and may block, since the connection has a thread of its own.
  asio::awaitable<int> (*run)(const Context& context) = nullptr;
  void (*add_options)(po::options_description& options) = nullptr;

  enum class Kind : std::uint8_t {
    usual,
    runs_command,  ///< Options end at the first operand, and the exit status is the command's.
    follows_job,   ///< The exit status is the job's.
    keyless,       ///< It talks to no agent, so the keys are not even read.
    local,         ///< Nor is the address.
  };
  Kind kind = Kind::usual;

  bool runs_command() const { return kind == Kind::runs_command; }
  bool passes_status_on() const { return runs_command() || kind == Kind::follows_job; }
};

inline constexpr std::size_t any_number = SIZE_MAX;

/// For the commands on files.
void add_user_option(po::options_description& options);

std::span<const Subcommand> agent_subcommands();
std::span<const Subcommand> call_subcommands();
std::span<const Subcommand> exec_subcommands();
std::span<const Subcommand> job_subcommands();
std::span<const Subcommand> file_subcommands();
std::span<const Subcommand> name_subcommands();
std::span<const Subcommand> transfer_subcommands();
std::span<const Subcommand> scan_subcommands();
std::span<const Subcommand> forward_subcommands();
std::span<const Subcommand> dial_subcommands();
std::span<const Subcommand> machine_subcommands();

}  // namespace bellhop::command
