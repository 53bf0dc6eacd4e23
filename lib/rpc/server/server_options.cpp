#include <bellhop/server_options.hpp>
#include <bellhop/version.hpp>

namespace bellhop {

ServerOptions::ServerOptions() { values_.version = version(); }

ServerOptions& ServerOptions::identity(std::string name, std::string version) & {
  values_.name = std::move(name);
  values_.version = std::move(version);
  return *this;
}

ServerOptions& ServerOptions::max_clients(std::size_t count) & {
  values_.max_clients = count;
  return *this;
}

ServerOptions& ServerOptions::max_calls(std::size_t count) & {
  values_.max_calls = count;
  return *this;
}

ServerOptions& ServerOptions::memory_budget_mib(std::size_t mib) & {
  values_.memory_budget_mib = mib;
  return *this;
}

ServerOptions& ServerOptions::client_timeout(Duration timeout) & {
  values_.client_timeout = timeout;
  return *this;
}

ServerOptions& ServerOptions::idle_timeout(Duration timeout) & {
  values_.idle_timeout = timeout;
  return *this;
}

ServerOptions& ServerOptions::announce_limit(std::string name, std::uint64_t value) & {
  values_.own_limits[std::move(name)] = value;
  return *this;
}

ServerOptions& ServerOptions::announce_feature(std::string name) & {
  values_.features.push_back(std::move(name));
  return *this;
}

}  // namespace bellhop
