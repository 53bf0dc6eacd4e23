#pragma once

#include <bellhop/detail/options.hpp>
#include <bellhop/memory_budget.hpp>
#include <bellhop/namespaces.hpp>
#include <bellhop/version.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/describe/enum.hpp>

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bellhop {

class CustomConnection;

enum class LogLevel : std::uint8_t { debug, info, warning, error };
BOOST_DESCRIBE_ENUM(LogLevel, debug, info, warning, error)

/// Serves one connection in a protocol of your own: see <bellhop/custom_protocol.hpp>.
using CustomProtocol =
    std::function<asio::awaitable<void>(std::shared_ptr<CustomConnection> connection)>;

/// Gives the protocol that a connection's first frame belongs to, or an empty function.
using ProtocolDetector = std::function<CustomProtocol(std::string_view first_frame)>;

namespace detail {

struct ServerValues {
  std::string name = "bellhop";
  std::string version = std::string(bellhop::version());
  std::size_t max_clients = 64;
  std::size_t max_calls = 1024;
  std::size_t memory_budget_mib = 64;
  std::shared_ptr<MemoryBudget> memory_budget;  ///< If it is set, it replaces the one above.
  std::chrono::milliseconds client_timeout = std::chrono::seconds(30);
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(5);
  std::map<std::string, std::uint64_t> own_limits;
  std::vector<std::string> features;
  std::function<void(LogLevel level, std::string_view message)> log;
  ProtocolDetector detect_protocol;
};

}  // namespace detail

/// The limits and other options of a `Server`.
class ServerOptions : public detail::Options<detail::ServerValues> {
 public:
  using Duration = std::chrono::milliseconds;
  using Log = std::function<void(LogLevel level, std::string_view message)>;

  ServerOptions() = default;

  /// The name and version in `hello`. The defaults are the library's own.
  BELLHOP_SETTER(ServerOptions, identity(std::string name, std::string version),
                 values_.name = std::move(name), values_.version = std::move(version))

  BELLHOP_SETTER(ServerOptions, max_clients(std::size_t count), values_.max_clients = count)

  /// Calls in flight on each connection.
  BELLHOP_SETTER(ServerOptions, max_calls(std::size_t count), values_.max_calls = count)

  /// The memory that all of the server's buffers may take together.
  BELLHOP_SETTER(ServerOptions, memory_budget_mib(std::size_t mib), values_.memory_budget_mib = mib)

  /// In place of `memory_budget_mib`: a budget that the rest of the program can draw on too.
  BELLHOP_SETTER(ServerOptions, memory_budget(std::shared_ptr<MemoryBudget> budget),
                 values_.memory_budget = std::move(budget))

  /// How long a peer may stop inside a frame, or leave its responses unread; zero is for ever.
  BELLHOP_SETTER(ServerOptions, client_timeout(Duration time), values_.client_timeout = time)

  /// How long a peer may have nothing in flight; zero is for ever.
  BELLHOP_SETTER(ServerOptions, idle_timeout(Duration time), values_.idle_timeout = time)

  /// Shows a limit of the program's own in `hello`, beside those above.
  BELLHOP_SETTER(ServerOptions, announce_limit(std::string name, std::uint64_t value),
                 values_.own_limits[std::move(name)] = value)

  /// Adds to the `features` in `hello`, from which a caller can learn that a newer param is taken.
  BELLHOP_SETTER(ServerOptions, announce_feature(std::string name),
                 values_.features.push_back(std::move(name)))

  /// Is told of peers that connect, leave or misbehave. A message may quote the peer.
  BELLHOP_SETTER(ServerOptions, log(detail::Callback<Log> callback), values_.log = callback.take())

  /// Is asked about each connection whose first frame is not a Bellhop message.
  BELLHOP_SETTER(ServerOptions, custom_protocol(detail::Callback<ProtocolDetector> detector),
                 values_.detect_protocol = detector.take())
};

}  // namespace bellhop
