#pragma once

#include <bellhop/memory_budget.hpp>

namespace bellhop::agent {

/// Gives the free pages back to the kernel.
void trim_heap();

/// Returns free memory to the kernel as the use of the budget falls. By default, glibc keeps the
/// pages of small buffers that were freed, and maps large ones beside them, so that two bursts
/// would add up.
///
/// Call it before another thread draws on the budget.
void keep_heap_close_to(MemoryBudget& budget);

}  // namespace bellhop::agent
