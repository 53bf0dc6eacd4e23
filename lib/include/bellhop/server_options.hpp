#pragma once

#include <bellhop/detail/access.hpp>
#include <bellhop/detail/temporaries.hpp>

#include <chrono>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bellhop {

enum class LogLevel : std::uint8_t { debug, info, warning, error };

namespace detail {

struct ServerValues {
  std::string name = "bellhop";
  std::string version;
  std::size_t max_clients = 64;
  std::size_t max_calls = 1024;
  std::size_t memory_budget_mib = 64;
  std::chrono::milliseconds client_timeout = std::chrono::seconds(30);
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(5);
  std::map<std::string, std::uint64_t> own_limits;
  std::function<void(LogLevel level, std::string_view message)> log;
  std::vector<std::string> features = {};
};

}  // namespace detail

class ServerOptions {
 public:
  using Duration = std::chrono::milliseconds;
  using Log = std::function<void(LogLevel level, std::string_view message)>;

  ServerOptions();

  /// What `hello` says. The defaults are the library's own name and version.
  ServerOptions& identity(std::string name, std::string version) &;
  ServerOptions identity(std::string name, std::string version) && {
    return std::move(identity(std::move(name), std::move(version)));
  }

  ServerOptions& max_clients(std::size_t count) &;
  ServerOptions max_clients(std::size_t count) && { return max_clients(count); }

  /// Calls in flight on each connection.
  ServerOptions& max_calls(std::size_t count) &;
  ServerOptions max_calls(std::size_t count) && { return max_calls(count); }

  /// Buffers in the whole server.
  ServerOptions& memory_budget_mib(std::size_t mib) &;
  ServerOptions memory_budget_mib(std::size_t mib) && { return memory_budget_mib(mib); }

  /// How long a peer may stop inside a frame, or leave its responses unread; zero is for ever.
  ServerOptions& client_timeout(Duration timeout) &;
  ServerOptions client_timeout(Duration timeout) && { return client_timeout(timeout); }

  /// How long a peer may have nothing in flight; zero is for ever.
  ServerOptions& idle_timeout(Duration timeout) &;
  ServerOptions idle_timeout(Duration timeout) && { return idle_timeout(timeout); }

  /// Shows a limit of the application's own in `hello`, beside those above.
  ServerOptions& announce_limit(std::string name, std::uint64_t value) &;
  ServerOptions announce_limit(std::string name, std::uint64_t value) && {
    return std::move(announce_limit(std::move(name), value));
  }

  /// Adds to the `features` of `hello`, by which a caller learns that a later param is taken.
  ServerOptions& announce_feature(std::string name) &;
  ServerOptions announce_feature(std::string name) && {
    return std::move(announce_feature(std::move(name)));
  }

  /// Hears of peers that come, go or misbehave. A message may quote the peer.
  template <std::convertible_to<Log> Callback>
  ServerOptions& log(Callback&& callback) & {
    detail::refuse_closure_temporary<Callback, Log>();
    values_.log = std::forward<Callback>(callback);
    return *this;
  }
  template <std::convertible_to<Log> Callback>
  ServerOptions log(Callback&& callback) && {
    return std::move(log(std::forward<Callback>(callback)));
  }

 private:
  friend struct detail::Access;
  detail::ServerValues values_;
};

}  // namespace bellhop
