#pragma once

#include "rpc/server/server_context.hpp"
#include "wire/message.hpp"

#include <variant>

namespace bellhop::rpc {

/// An admitted request: its method, and the memory reserved for it.
struct Ticket {
  const detail::RegisteredMethod* method;
  MemoryReservation memory;
};

/// Whether a request is for a bare stream, whose bytes travel as raw frames.
inline bool is_bare(const wire::Message& request, const detail::RegisteredMethod& method) {
  return method.is_stream && !request.window;
}

/// Decides whether a server takes on a request or a connection. It checks authentication, the
/// request's shape and the server's limits.
class Admission {
 public:
  /// The state of the connection that a request came on.
  struct Source {
    bool is_authenticated;
    std::size_t calls_in_flight;
    bool has_bulk_to_write;
  };

  explicit Admission(const ServerContext& server) : server_(server) {}

  /// Throws an error that ends the connection, if there is no such method or it needs a key first.
  const detail::RegisteredMethod& find_method(std::string_view name, bool is_authenticated) const;

  /// Gives a ticket, or the error that ends this call. It throws as `find_method` does.
  std::variant<Ticket, Error> admit(const wire::Message& request, std::size_t body_bytes,
                                    Source source) const;

  /// The most memory that params may take now, once parsed.
  std::size_t max_params_weight() const;
  /// The error for params that would take `weight` bytes, which is more than that.
  Error params_too_heavy(std::size_t weight) const;

  /// Gives the refusal if the server is at `max_clients`. Unauthenticated peers do not count.
  std::optional<Error> check_room_for_client() const;

 private:
  const ServerContext& server_;
};

}  // namespace bellhop::rpc
