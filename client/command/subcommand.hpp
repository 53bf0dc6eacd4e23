#pragma once

#include "command/context.hpp"
#include "command/exit_status.hpp"

#include <boost/program_options/options_description.hpp>

#include <span>

namespace bellhop::command {

/// One subcommand of `bellhop`: its name, its help, its options and the function that runs it.
struct Subcommand {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::string_view example;
  std::size_t min_operands = 0;
  std::size_t max_operands = 0;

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

  /// If there are any, the next word chooses one. Each is named with both words.
  std::span<const Subcommand> actions = {};

  bool runs_command() const { return kind == Kind::runs_command; }
  bool passes_status_on() const { return runs_command() || kind == Kind::follows_job; }
};

inline constexpr std::size_t any_number = SIZE_MAX;

std::span<const Subcommand> agent_subcommands();
std::span<const Subcommand> stats_subcommands();
std::span<const Subcommand> call_subcommands();
std::span<const Subcommand> exec_subcommands();
std::span<const Subcommand> job_subcommands();
std::span<const Subcommand> file_subcommands();
std::span<const Subcommand> name_subcommands();
std::span<const Subcommand> transfer_subcommands();
std::span<const Subcommand> scan_subcommands();
std::span<const Subcommand> forward_subcommands();
std::span<const Subcommand> dial_subcommands();
std::span<const Subcommand> key_subcommands();
std::span<const Subcommand> machine_subcommands();
std::span<const Subcommand> sandbox_subcommands();

}  // namespace bellhop::command
