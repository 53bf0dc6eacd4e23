#pragma once

#include <cstddef>
#include <cstdint>

/// How a machine's PID 1 shares the machine between itself and its commands.
namespace bellhop::agent::machine {

/// The memory that is free now, less room for the agent. Zero if that cannot be told.
std::uint64_t default_command_memory(std::uint64_t budget_bytes, std::uint64_t max_jobs);

/// Fewer than the kernel allows, so that the agent can still start its threads.
std::uint64_t default_command_processes();

/// `default_mib`, or less on a machine that could not spare so much.
std::size_t default_memory_budget_mib(std::size_t default_mib);

/// Shrinks `/`, its overlay, `/tmp` and `/dev/shm`, where they are in memory, until files in them
/// cannot take all of `command_memory`. Killing a command frees no file, so no other could then
/// start.
void fit_memory_file_systems(std::uint64_t command_memory);

}  // namespace bellhop::agent::machine
