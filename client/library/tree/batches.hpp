#pragma once

#include "library/tree/transfer_context.hpp"

/// Copies small files several to a call. A call for each would cost more than the file itself.
namespace bellhop::tree {

/// A transfer's small files, grouped by the call that is to carry them.
struct Batches {
  std::vector<Items> shared;
  Items alone;
};

/// It leaves out the files that have been skipped.
Batches make_batches(const Items& small_files);

/// Each of these copies `files` in order with one call, and gives how many it has copied. It stops
/// at a file that cannot be read or written, or that has outgrown the batch.
asio::awaitable<std::size_t> push_batch(TransferContext& context, const Items& files);
asio::awaitable<std::size_t> pull_batch(TransferContext& context, const Items& files);

}  // namespace bellhop::tree
