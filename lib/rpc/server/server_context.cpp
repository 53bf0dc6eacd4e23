#include "rpc/server/server_context.hpp"

#include "rpc/server/builtin_methods.hpp"
#include "wire/message.hpp"

#include <bellhop/limits.hpp>

#include <algorithm>

namespace bellhop::rpc {

ServerContext::ServerContext(asio::any_io_executor handlers_executor, Registry methods,
                             const ServerOptions& given)
    : executor(std::move(handlers_executor)),
      registry(std::move(methods)),
      options(given.values()),
      budget(options.memory_budget ? options.memory_budget
                                   : MemoryBudget::of_mib(options.memory_budget_mib)),
      log(options.log) {
  add_builtin_methods(registry);

  info.name = options.name;
  info.version = options.version;
  info.methods = registry.names();
  std::ranges::copy_if(info.methods, std::back_inserter(info.streams),
                       [&](const std::string& name) { return registry.find(name)->is_stream; });
  info.features = options.features;
  info.features.emplace_back(wire::metadata_feature);
  info.limits = params("max_frame_bytes", limits::max_frame_bytes,  //
                       "max_clients", options.max_clients,          //
                       "max_calls", options.max_calls,              //
                       "memory_budget_mib", budget->limit() >> 20U);
  for (const auto& [name, value] : options.own_limits) info.limits[name] = value;
}

}  // namespace bellhop::rpc
