#include "rpc/client/connector.hpp"

#include "rpc/socket_link.hpp"
#include "rpc/stream_link.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bellhop::rpc {
namespace {

using namespace std::chrono_literals;
using Kind = RequestKind;

/// Whether waiting for a guest to boot, or for a place on it, could not help.
bool is_permanent(const Error& reason) {
  switch (reason.errc()) {
    case Errc::io: return reason.errno_name() == "EAFNOSUPPORT";
    // A socket below a jailer may be closed to this user until its owner has been changed.
    case Errc::permission_denied: return reason.errno_name() != "EACCES";
    case Errc::not_found:
    case Errc::unreachable:
    case Errc::disconnected:
    case Errc::too_many_clients:
    case Errc::busy: return false;
    default: return true;
  }
}

/// A VMM can swallow a dial or a `hello` while the guest boots or is restored. So `connect` starts
/// again after this long, and after twice as long each time, in case the guest is only slow.
constexpr Duration first_dial_timeout = 1s;

/// How long a `HelloProbe` gets, and how long the `hello` before it.
Clock::duration probe_interval(Clock::duration waited) {
  return std::clamp<Clock::duration>(waited / 8, 100ms, 500ms);
}

/// Between attempts that cost a signature, which a guest must not be able to ask for at will.
constexpr Duration first_auth_pause = 50ms;
constexpr Duration max_auth_pause = 2s;

/// Short enough that a guest is noticed within milliseconds, however long it took to boot.
Clock::duration pause_after(Clock::duration waited) {
  return std::clamp<Clock::duration>(waited / 500, 1ms, 4ms);
}

/// For a server that has no place for another client, and is already under load.
Clock::duration pause_for_place(Clock::duration waited) {
  return std::clamp<Clock::duration>(waited / 4, 5ms, 200ms);
}

}  // namespace

Connector::Connector(const Strand& strand, Target target, const detail::ConnectValues& options)
    : strand_(strand),
      options_(options),
      keys_(strand.executor(), options.signers),
      timer_(strand.executor()) {
  if (auto* address = std::get_if<Address>(&target)) {
    address_ = std::move(*address);
  } else {
    transport_ = std::get<Transport>(std::move(target));
  }
}

void Connector::submit(const std::shared_ptr<ClientCall>& call) {
  if (closed_) {
    call->fail(*closed_);
    return;
  }
  Request& request = call->request();
  if (!request.options.deadline && is_unary_or_one_way(request)) {
    request.options.deadline = options_.call_deadline;
  }
  if (time_limit(request) < Duration::zero()) {
    call->fail(Error(Errc::timeout, "the deadline had passed before the call began"));
    return;
  }
  call->tracking().deadline = expiry(Clock::now(), time_limit(request));

  if (connected_ && !must_check_connection()) {
    start(call);
  } else {
    hold(call);
  }
}

/// Firecracker resets every connection when it takes a snapshot, and the host hears of that only
/// once the guest runs again. A call that was sent meanwhile would have an unknown outcome. So
/// where there may have been a snapshot, calls wait until the connection has been checked.
bool Connector::must_check_connection() const {
  return address_ && address_->kind() == Address::Kind::firecracker &&
         (!waiting_.empty() || session_->may_have_been_paused());
}

void Connector::start(const std::shared_ptr<ClientCall>& call) {
  if (session_->needs_key_for(call->request())) {
    call->fail(failure_at(ConnectStep::auth,
                          Error(Errc::unauthenticated, "a key is required, and none was given")));
  } else {
    session_->start(call);
  }
}

void Connector::hold(const std::shared_ptr<ClientCall>& call) {
  try {
    check_room(options_, waiting_.size(), waiting_bytes_);
  } catch (const Error& error) {
    call->fail(error);
    return;
  }
  const Request& request = call->request();
  const Time now = Clock::now();
  // A call's wait for the check is bounded by the keepalive, as its wait for an answer would be.
  const bool has_timeout = !connected_ || request.kind == Kind::connect;
  const Time until =
      std::min(call->tracking().deadline, has_timeout ? expiry(now, options_.timeout) : never);
  waiting_.push_back({call, now, until, size_of(request)});
  waiting_bytes_ += waiting_.back().bytes;
  wake_by(until);
  if (waiting_.size() > 1) return;
  connected_ ? session_->check_alive() : start_dialling();
}

void Connector::start_dialling() {
  dial_timeout_ = first_dial_timeout;
  auth_pause_ = first_auth_pause;
  dial();
}

void Connector::cancel(ClientCall& call) {
  if (call.is_over()) return;
  const Error error(Errc::cancelled, "the call was cancelled");
  if (call.tracking().id) {
    session_->abandon(call, error);
    return;
  }
  fail_waiting([&](const Waiting& waiting) {
    return waiting.call.get() == &call ? std::optional(error) : std::nullopt;
  });
}

void Connector::close(const Error& reason) {
  if (closed_) return;
  closed_ = reason;
  fail_waiting([&](const Waiting&) { return std::optional(reason); });
  transport_.reset();
  if (connected_) std::shared_ptr(session_)->end(reason);
}

// The callbacks below may hold `this`: `stop_dialling` and `close` silence them before it can go.

void Connector::dial() {
  if (!address_) {
    use_transport();
    return;
  }
  attempt_started_ = Clock::now();
  retry_at_ = attempt_started_ + dial_timeout_;
  wake_by(retry_at_);
  dial_ = std::make_shared<transport::Dial>(
      strand_.executor(), *address_,
      [this](Socket socket, std::string_view early) { on_socket(std::move(socket), early); },
      [this](const Error& error) {
        on_failed_attempt(std::exchange(dial_, nullptr)->step(), error);
      });
  dial_->start();
}

void Connector::on_socket(Socket socket, std::string_view early) {
  dial_.reset();
  retry_at_ = Clock::now() + 3 * dial_timeout_;  // The server may have yet to start.
  if (address_->kind() == Address::Kind::unix_socket) {
    probe_at_ = Clock::now() + probe_interval({});
    wake_by(probe_at_);
  }
  const bool is_vmm = address_->kind() == Address::Kind::firecracker;
  run_on_socket(start_session(), std::move(socket), early,
                is_vmm ? Route::through_vmm : Route::direct);
}

void Connector::use_transport() {
  if (session_) return;  // Its handshake is still under way.
  if (transport_failure_) {
    fail_waiting([&](const Waiting&) { return transport_failure_; });
    return;
  }
  attempt_started_ = Clock::now();
  try {
    if (!transport_) throw Error(Errc::unreachable, "it has ended, and cannot be opened again");
    Transport transport = *std::exchange(transport_, std::nullopt);
    if (Fd descriptor(transport.release_socket()); descriptor) {
      Socket socket = adopt_socket(strand_.executor(), std::move(descriptor));
      run_on_socket(start_session(), std::move(socket));
    } else {
      auto stream = transport.release_stream(strand_.executor());
      run_on_stream(start_session(), strand_.executor(), std::move(stream));
    }
  } catch (const boost::system::system_error&) {
    on_failed_attempt(ConnectStep::socket, Error::from(std::current_exception()));
  }
}

std::shared_ptr<Connection> Connector::start_session() {
  ClientSession::Observer observer{[this] { on_ready(); },
                                   [this](const Error& reason) { on_end(reason); }};
  observer.on_transfer = [this](std::size_t count) { bytes_transferred_ += count; };
  if (!keys_.empty()) {
    observer.on_challenge = [this](const auth::Nonce& nonce) {
      retry_at_ = never;
      stop_probing();
      keys_.answer(nonce, session_);
    };
  }
  session_ = std::make_shared<ClientSession>(options_, std::move(observer));
  return connection_of(session_);
}

/// The attempt whose `hello` has no answer is given up only once a later one has an answer.
void Connector::probe_again() {
  const Time now = Clock::now();
  probe_at_ = now + probe_interval(now - waiting_.front().since);
  if (find_connect_call() == nullptr) return;  // A `connect` may still come.
  hello_probe_.emplace(strand_.executor(), *address_, [this] {
    retry_at_ = Clock::now();
    wake_by(retry_at_);
  });
}

void Connector::stop_probing() {
  hello_probe_.reset();
  probe_at_ = never;
}

void Connector::on_ready() {
  connected_ = true;
  // Starting a call can end the session, and then the others wait for the next one.
  while (connected_ && !waiting_.empty()) {
    const std::shared_ptr<ClientCall> call = std::move(waiting_.front().call);
    waiting_bytes_ -= waiting_.front().bytes;
    waiting_.pop_front();
    start(call);
  }
  if (waiting_.empty()) stop_dialling();
}

void Connector::on_end(const Error& reason) {
  const auto session = std::exchange(session_, nullptr);
  stop_probing();
  if (std::exchange(connected_, false)) {
    redial_for_waiting();
    return;
  }
  if (!session) return;

  if (!address_ || session->step() != ConnectStep::auth || reason.errc() != Errc::unauthenticated) {
    if (session->step() == ConnectStep::auth) keys_.on_interruption();
    on_failed_attempt(session->step(), reason);
  } else if (const auto all_refusals = keys_.on_refusal(reason)) {
    on_failed_attempt(ConnectStep::auth, *all_refusals);
  } else {
    dial();
  }
}

/// The calls that waited for the check of a connection were never sent, so they get a new one.
void Connector::redial_for_waiting() {
  if (waiting_.empty()) return;
  const Time now = Clock::now();
  for (Waiting& waiting : waiting_) {
    waiting.since = now;
    waiting.until = std::min(waiting.call->tracking().deadline, expiry(now, options_.timeout));
    wake_by(waiting.until);
  }
  start_dialling();
}

Error Connector::failure_at(ConnectStep step, const Error& reason) const {
  const bool refused = (step == ConnectStep::hello || step == ConnectStep::auth) &&
                       reason.errc() != Errc::disconnected;
  const auto message = fmt::format("{}: the {} step failed: {}", target_name(),
                                   transport::name_of(step), reason.message());
  return Error(refused ? reason.errc() : Errc::unreachable, message)
      .with_errno_name(reason.errno_name())
      .with_connect_step(step);
}

/// The oldest `connect` that waits, if any. Only for a `connect` is a failed dial repeated.
const Connector::Waiting* Connector::find_connect_call() const {
  const auto found = std::ranges::find_if(waiting_, [](const Waiting& waiting) {
    return waiting.call->request().kind == Kind::connect;
  });
  return found == waiting_.end() ? nullptr : &*found;
}

void Connector::on_failed_attempt(ConnectStep step, const Error& reason) {
  const Error failure = failure_at(step, reason);
  last_failure_ = failure;
  if (!address_) transport_failure_ = failure;

  const Waiting* connect_call = find_connect_call();
  const bool waits_for_place =
      reason.errc() == Errc::too_many_clients && options_.waits_when_busy && !waiting_.empty();
  if ((connect_call == nullptr && !waits_for_place) || is_permanent(reason) || !address_) {
    fail_waiting([&](const Waiting&) { return std::optional(failure); });
    return;
  }
  if (waits_for_place) allow_whole_deadlines();
  const Time now = Clock::now();
  retry_at_ = now + (waits_for_place ? pause_for_place(now - waiting_.front().since)
                                     : pause_after(now - connect_call->since));
  if (step == ConnectStep::auth) {
    retry_at_ = now + std::exchange(auth_pause_, std::min(2 * auth_pause_, max_auth_pause));
  }
  wake_by(retry_at_);
}

/// The server is there, so `timeout` no longer bounds the wait of a call that names its deadline.
void Connector::allow_whole_deadlines() {
  for (Waiting& waiting : waiting_) {
    if (waiting.call->request().options.deadline && waiting.call->tracking().deadline != never) {
      waiting.until = waiting.call->tracking().deadline;
    }
  }
}

void Connector::wake_by(Time time) {
  timer_.wake_by(time, [this] {
    return [self = shared_from_this()](boost::system::error_code error) {
      if (!error) self->on_timer();
    };
  });
}

void Connector::on_timer() {
  timer_.on_fired();
  if (waiting_.empty()) return;
  const Time now = Clock::now();
  // A `connect` whose check is slow still has a connection, so it succeeds when its time is up.
  waiting_.remove_if([&](const Waiting& waiting) {
    if (!connected_ || waiting.until > now || waiting.call->request().kind != Kind::connect) {
      return false;
    }
    waiting_bytes_ -= waiting.bytes;
    start(waiting.call);
    return true;
  });
  fail_waiting([&](const Waiting& waiting) {
    return waiting.until <= now ? std::optional(out_of_time(waiting, now)) : std::nullopt;
  });
  if (retry_at_ <= now) retry();
  if (probe_at_ <= now) probe_again();

  Time next = std::min(retry_at_, probe_at_);
  for (const Waiting& waiting : waiting_) next = std::min(next, waiting.until);
  wake_by(next);
}

void Connector::retry() {
  if (dial_ || session_) {
    if (find_connect_call() == nullptr) {
      retry_at_ = Clock::now() + dial_timeout_;  // A `connect` may still come.
      return;
    }
    last_failure_ = failure_at(current_step(),
                               Error(Errc::disconnected, fmt::format("it {}", current_obstacle())));
    abort_attempt();
    dial_timeout_ *= 2;
  }
  dial();
}

template <class ErrorFor>
void Connector::fail_waiting(ErrorFor error_for) {
  waiting_.remove_if([&](const Waiting& waiting) {
    const std::optional<Error> error = error_for(waiting);
    if (!error) return false;
    waiting.call->fail(explained(options_, *error));
    waiting_bytes_ -= waiting.bytes;
    return true;
  });
  if (waiting_.empty()) stop_dialling();
}

ConnectStep Connector::current_step() const { return dial_ ? dial_->step() : session_->step(); }

std::string_view Connector::current_obstacle() const {
  return dial_ && dial_->found_backlog_full() ? "found the backlog full" : "got no answer";
}

void Connector::abort_attempt() {
  stop_probing();
  if (dial_) std::exchange(dial_, nullptr)->abort();
  // A transport cannot be opened again, so its handshake goes on for later calls.
  if (session_ && !connected_ && (address_ || closed_)) {
    std::exchange(session_, nullptr)->end(Error(Errc::closed, "no call is waiting for it"));
  }
}

void Connector::stop_dialling() {
  abort_attempt();
  last_failure_.reset();
  keys_.forget_refusals();
  retry_at_ = never;
  timer_.cancel();
}

Error Connector::out_of_time(const Waiting& waiting, Time now) const {
  if (connected_) return past_deadline(waiting.call->request());
  if (last_failure_ && last_failure_->errc() == Errc::too_many_clients &&
      waiting.call->request().kind != Kind::connect) {
    return *last_failure_;
  }
  const Errc code = waiting.call->tracking().deadline <= now ? Errc::timeout : Errc::unreachable;
  const auto waited = std::chrono::round<Duration>(waiting.until - waiting.since).count();

  // An attempt that has only just begun says less than the one that failed before it.
  const bool stuck = (dial_ || session_) && (!last_failure_ || now - attempt_started_ > 250ms);
  if (last_failure_ && !stuck) {
    return Error(code, fmt::format("{} (gave up after {} ms)", last_failure_->message(), waited))
        .with_errno_name(last_failure_->errno_name())
        .with_connect_step(last_failure_->connect_step());
  }
  return Error(code, fmt::format("{}: the {} step {} (gave up after {} ms)", target_name(),
                                 transport::name_of(current_step()), current_obstacle(), waited))
      .with_connect_step(current_step());
}

}  // namespace bellhop::rpc
