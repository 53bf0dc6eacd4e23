#include "rpc/server/admission.hpp"

#include "support/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::rpc {
namespace {

/// A call's own objects and coroutine frames.
constexpr std::size_t call_overhead_bytes = 2048;

/// Small params are parsed even with no budget left, so that essential methods can still be called.
constexpr std::size_t min_params_allowance = 16 << 10;
constexpr std::size_t max_params_allowance = 16 << 20;

std::size_t weight_of(const Metadata& metadata) {
  constexpr std::size_t node_bytes = 128;
  std::size_t bytes = 0;
  for (const auto& [name, value] : metadata) bytes += node_bytes + name.size() + value.size();
  return bytes;
}

std::optional<Error> check_shape(const wire::Message& request,
                                 const detail::RegisteredMethod& method) {
  const auto mismatch = [&](std::string_view complaint, std::string field) {
    return Error(Errc::invalid_params, fmt::format("`{}` {}", request.method, complaint))
        .with_field(std::move(field));
  };
  if (method.is_stream && !request.id) return mismatch("is a stream, and needs an `id`", "id");
  if (is_bare(request, method) && !method.traits.may_be_bare) {
    return mismatch("is a stream, and needs a `window`", "window");
  }
  if (!method.is_stream && request.window) {
    return mismatch("is not a stream, and takes no `window`", "window");
  }
  if (request.has_body && !method.traits.takes_body) return mismatch("takes no body", "body");
  return std::nullopt;
}

}  // namespace

const detail::RegisteredMethod& Admission::find_method(std::string_view name,
                                                       bool is_authenticated) const {
  const detail::RegisteredMethod* method = server_.registry.find(name);
  // This comes first, so that an unauthenticated peer cannot tell which methods exist.
  if (!is_authenticated && (method == nullptr || !method->traits.pre_auth)) {
    throw Error(Errc::unauthenticated, fmt::format("`{}` needs authentication", excerpt(name)));
  }
  if (method == nullptr) {
    throw Error(Errc::unknown_method, fmt::format("there is no method `{}`", excerpt(name)));
  }
  return *method;
}

std::variant<Ticket, Error> Admission::admit(const wire::Message& request, std::size_t body_bytes,
                                             Source source) const {
  const detail::RegisteredMethod& method = find_method(request.method, source.is_authenticated);
  MemoryBudget& budget = *server_.budget;

  if (auto mismatch = check_shape(request, method)) return std::move(*mismatch);
  if (request.weight > max_params_allowance) return params_too_heavy(request.weight);
  if (server_.is_stopping) return Error(Errc::busy, "the server is stopping");
  if (!request.has_payload()) return budget.no_room_error().with_retry();
  if (is_bare(request, method) && (source.calls_in_flight > 0 || source.has_bulk_to_write)) {
    return Error(Errc::busy,
                 fmt::format("`{}` without a `window` needs an idle connection", request.method));
  }

  Ticket ticket{&method, MemoryReservation(&budget)};
  if (method.traits.essential && !request.has_body) return ticket;
  if (source.calls_in_flight >= server_.options.max_calls) {
    return Error(Errc::busy, fmt::format("this connection is at its limit of {} calls in flight",
                                         server_.options.max_calls))
        .with_retry();
  }

  const std::size_t bytes = call_overhead_bytes + request.weight + body_bytes +
                            (request.metadata ? weight_of(*request.metadata) : 0);
  if (ticket.memory.try_grow(bytes)) return ticket;
  return bytes <= budget.limit() ? budget.no_room_error().with_retry() : budget.no_room_error();
}

std::size_t Admission::max_params_weight() const {
  return std::clamp(server_.budget->available(), min_params_allowance, max_params_allowance);
}

Error Admission::params_too_heavy(std::size_t weight) const {
  if (weight <= max_params_allowance) return server_.budget->no_room_error();
  return {Errc::too_large, fmt::format("the params would take over {} MiB once parsed",
                                       max_params_allowance >> 20U)};
}

std::optional<Error> Admission::check_room_for_client() const {
  const std::uint64_t clients =
      server_.stats.counters().connections - server_.stats.unauthenticated();
  if (clients < server_.options.max_clients) return std::nullopt;
  return Error(Errc::too_many_clients, fmt::format("the server is at its limit of {} connections",
                                                   server_.options.max_clients));
}

}  // namespace bellhop::rpc
