#pragma once

#include "rpc/server/server_log.hpp"
#include "rpc/server/server_stats.hpp"

#include <bellhop/registry.hpp>
#include <bellhop/server_options.hpp>

namespace bellhop::rpc {

/// The state that all of a server's connections and calls share.
struct ServerContext {
  /// Adds `ping`, `hello` and `auth` to the registry.
  ServerContext(asio::any_io_executor handlers_executor, Registry methods,
                const ServerOptions& given);

  asio::any_io_executor executor;
  Registry registry;
  detail::ServerValues options;
  std::shared_ptr<MemoryBudget> budget;
  ServerInfo info;
  ServerLog log;
  ServerStats stats;
  bool is_stopping = false;  ///< While it is, every request gets `busy`.
};

}  // namespace bellhop::rpc
