#pragma once

#include "os/fd.hpp"

#include <bellhop/memory_budget.hpp>
#include <bellhop/piped_bytes.hpp>

#include <cstdint>

/// Reading a file without copying it. The pages stay the file's own, so a change to them shows for
/// as long as they are on their way.
namespace bellhop::agent::fs {

bool is_fit_to_splice(const Fd& file);

/// Up to `size` bytes, in a pipe that `budget` pays for. It gives none at the end of the file, and
/// whenever something is lacking or fails. A plain read then says which.
PipedBytes splice_at(const Fd& file, std::uint64_t offset, std::size_t size, MemoryBudget& budget);

}  // namespace bellhop::agent::fs
