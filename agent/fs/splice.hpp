#pragma once

#include "os/fd.hpp"

#include <bellhop/memory_budget.hpp>
#include <bellhop/piped_bytes.hpp>

#include <cstdint>

/// Reads a file into a pipe without copying it. The pipe refers to the file's own pages, so a
/// change to the file shows in bytes that have not yet been delivered.
namespace bellhop::agent::fs {

bool is_fit_to_splice(const Fd& file);

/// Gives up to `size` bytes, in a pipe that is charged to `budget`. It gives none at the end of the
/// file, or on any failure. A plain read then tells those apart.
PipedBytes splice_at(const Fd& file, std::uint64_t offset, std::size_t size, MemoryBudget& budget);

}  // namespace bellhop::agent::fs
