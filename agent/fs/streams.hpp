#pragma once

#include "fs/actor.hpp"
#include "methods/fs.hpp"
#include "wire/budget.hpp"

/// The loop's half of the streaming methods. Each holds one piece at a time, and more only while
/// `for_speed` pays for it.
namespace bellhop::agent::fs {

asio::awaitable<methods::DownloadResult> download(Actor& actor,
                                                  const methods::DownloadParams& params,
                                                  Stream& call, wire::Budget& for_speed);

asio::awaitable<methods::WriteResult> upload(Actor& actor, const methods::UploadParams& params,
                                             Stream& call, wire::Budget& for_speed);

asio::awaitable<void> watch(Actor& actor, const methods::WatchParams& params, Stream& call);

}  // namespace bellhop::agent::fs
