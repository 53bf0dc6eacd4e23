#pragma once

#include "fs/file_call_context.hpp"
#include "fs/partial_uploads.hpp"
#include "methods/fs.hpp"

#include <bellhop/memory_budget.hpp>

/// The handlers of `fs.download`, `fs.upload` and `fs.watch`. Each holds one piece of data at a
/// time, and more only while `optional_buffers` has room.
namespace bellhop::agent::fs {

asio::awaitable<methods::DownloadResult> download(FileCallContext& context,
                                                  const methods::DownloadParams& params,
                                                  Stream& call, MemoryBudget& optional_buffers);

asio::awaitable<methods::WriteResult> upload(FileCallContext& context,
                                             const methods::UploadParams& params, Stream& call,
                                             MemoryBudget& optional_buffers,
                                             PartialUploads& uploads);

asio::awaitable<void> watch(FileCallContext& context, const methods::WatchParams& params,
                            Stream& call);

}  // namespace bellhop::agent::fs
