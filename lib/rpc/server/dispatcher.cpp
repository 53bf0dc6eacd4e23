#include "rpc/server/dispatcher.hpp"

#include "rpc/server/builtin_methods.hpp"
#include "support/encoding.hpp"
#include "wire/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::rpc {
namespace {

/// A call's own objects and coroutine frames.
constexpr std::size_t call_overhead_bytes = 2048;

/// Small params are parsed even with no budget left, or nothing essential could be called then.
constexpr std::size_t light_params = 16 << 10;
constexpr std::size_t heaviest_params = 16 << 20;

Error heavy_params() {
  return {Errc::too_large,
          fmt::format("the params would take over {} MiB once parsed", heaviest_params >> 20U)};
}

std::optional<Error> check_shape(const wire::Message& request, const detail::Method& method) {
  const auto misfit = [&](std::string_view complaint, std::string field) {
    return Error(Errc::invalid_params, fmt::format("`{}` {}", request.method, complaint))
        .with_field(std::move(field));
  };
  if (method.streaming && !request.id) return misfit("is a stream, and needs an `id`", "id");
  if (is_bare(request, method) && !method.traits.may_be_bare) {
    return misfit("is a stream, and needs a `window`", "window");
  }
  if (!method.streaming && request.window) {
    return misfit("is not a stream, and takes no `window`", "window");
  }
  if (request.has_body && !method.traits.takes_body) return misfit("takes no body", "body");
  if (request.weight > heaviest_params) return heavy_params();
  return std::nullopt;
}

}  // namespace

std::shared_ptr<wire::MemoryBudget> make_budget(const detail::ServerValues& options) {
  return std::make_shared<wire::MemoryBudget>(
      std::min<std::size_t>(options.memory_budget_mib, SIZE_MAX >> 21U) << 20U);
}

Dispatcher::Dispatcher(asio::any_io_executor executor, Registry registry,
                       detail::ServerValues options, std::shared_ptr<wire::MemoryBudget> budget)
    : executor_(std::move(executor)),
      registry_(std::move(registry)),
      options_(std::move(options)),
      budget_(budget ? std::move(budget) : make_budget(options_)) {
  add_greetings(registry_);
  info_.name = options_.name;
  info_.version = options_.version;
  info_.methods = registry_.names();
  std::ranges::copy_if(info_.methods, std::back_inserter(info_.streams.emplace()),
                       [&](const std::string& name) { return registry_.find(name)->streaming; });
  info_.features = options_.features;
  info_.limits = params("max_frame_bytes", wire::max_frame_bytes,  //
                        "max_clients", options_.max_clients,       //
                        "max_calls", options_.max_calls,           //
                        "memory_budget_mib", options_.memory_budget_mib);
  for (const auto& [name, value] : options_.own_limits) info_.limits[name] = value;
}

const detail::Method& Dispatcher::find(std::string_view name, bool authenticated) const {
  const detail::Method* method = registry_.find(name);
  // First, so that a stranger cannot tell which methods exist.
  if (!authenticated && (method == nullptr || !method->traits.pre_auth)) {
    throw Error(Errc::unauthenticated, fmt::format("`{}` needs authentication", excerpt(name)));
  }
  if (method == nullptr) {
    throw Error(Errc::unknown_method, fmt::format("there is no method `{}`", excerpt(name)));
  }
  return *method;
}

std::variant<Ticket, Error> Dispatcher::admit(const wire::Message& request, std::size_t body_bytes,
                                              Caller caller) const {
  const detail::Method* method = &find(request.method, caller.authenticated);
  if (auto misfit = check_shape(request, *method)) return std::move(*misfit);
  if (on_change_) return Error(Errc::busy, "the server is stopping");
  if (!request.payload) return over_budget().with_retry();
  if (is_bare(request, *method) && (caller.calls_in_flight > 0 || caller.has_bulk_to_write)) {
    return Error(Errc::busy,
                 fmt::format("`{}` without a `window` needs an idle connection", request.method));
  }

  Ticket ticket{method, wire::MemoryReservation(budget_.get())};
  if (method->traits.essential && !request.has_body) return ticket;
  if (caller.calls_in_flight >= options_.max_calls) {
    return Error(Errc::busy, fmt::format("this connection is at its limit of {} calls in flight",
                                         options_.max_calls))
        .with_retry();
  }
  const std::size_t bytes = call_overhead_bytes + request.weight + body_bytes;
  if (ticket.memory.try_grow(bytes)) return ticket;
  return bytes <= budget_->limit() ? over_budget().with_retry() : over_budget();
}

std::size_t Dispatcher::max_weight() const {
  return std::clamp(budget_->available(), light_params, heaviest_params);
}

Error Dispatcher::why_unparsed(const wire::Message& request) const {
  return request.weight > heaviest_params ? heavy_params() : over_budget();
}

Error Dispatcher::over_budget() const {
  return {Errc::busy, fmt::format("the server's memory budget of {} MiB has no room for this call",
                                  options_.memory_budget_mib)};
}

std::optional<Error> Dispatcher::why_no_place() const {
  if (counters_.connections - strangers_ < options_.max_clients) return std::nullopt;
  return Error(Errc::too_many_clients,
               fmt::format("the server is at its limit of {} connections", options_.max_clients));
}

void Dispatcher::count_connection(bool is_stranger) {
  ++counters_.connections;
  if (is_stranger) ++strangers_;
}

void Dispatcher::count_disconnection(bool is_stranger) {
  if (is_stranger) --strangers_;
  fall(counters_.connections);
}

void Dispatcher::count_refusal() {
  ++counters_.calls_total;
  ++counters_.errors_total;
}

void Dispatcher::count_call() {
  ++counters_.calls_total;
  ++counters_.calls_in_flight;
  ++handlers_;
}

void Dispatcher::count_answer(bool ok) {
  if (!ok) ++counters_.errors_total;
  fall(counters_.calls_in_flight);
}

void Dispatcher::fall(std::uint64_t& count) {
  --count;
  if (on_change_) on_change_();
}

void Dispatcher::log(LogLevel level, std::string_view message) const {
  try {
    if (options_.log) options_.log(level, message);
  } catch (...) {  // NOLINT(*-empty-catch): the caller may be in the middle of closing a session.
  }
}

void Dispatcher::log_of_peer(LogLevel level, std::string_view message) {
  const Time now = Clock::now();
  if (peer_lines_.due() > now) {
    ++lines_left_out_;
    return;
  }
  peer_lines_.spend(now, 1);
  if (const std::uint64_t count = std::exchange(lines_left_out_, 0); count > 0) {
    log(LogLevel::warning, fmt::format("{} lines about peers were left out", count));
  }
  log(level, message);
}

}  // namespace bellhop::rpc
