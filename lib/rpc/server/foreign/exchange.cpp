#include "rpc/server/foreign/exchange.hpp"

#include "rpc/server/foreign/inner_call.hpp"
#include "rpc/server/server_session.hpp"
#include "wire/error.hpp"

#include <fmt/format.h>

namespace bellhop::rpc {

/// Does its work when the last of its holders lets go.
class Exchange::Sequel {
 public:
  Sequel() = default;
  Sequel(const Sequel&) = delete;
  Sequel& operator=(const Sequel&) = delete;
  ~Sequel() {
    for (const auto& step : steps_) step();
  }

  void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

 private:
  std::vector<std::function<void()>> steps_;
};

Exchange::Exchange(std::shared_ptr<Relay> progress, wire::Message request)
    : relay_(std::move(progress)),
      request_(std::move(request)),
      params_share_(relay_->dispatcher_->budget().get()),
      memory_(relay_->dispatcher_->budget().get()),
      unread_(request_.trailer_bytes) {}

asio::awaitable<void> Exchange::run(std::shared_ptr<Relay> progress, wire::Message request,
                                    std::optional<std::uint64_t> turn) {
  Exchange exchange(std::move(progress), std::move(request));
  std::optional<Error> failure;
  try {
    co_await exchange.serve(turn);
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& error) {
    failure = Error(Errc::internal, error.what());
  }
  co_await exchange.conclude(std::move(failure));
}

asio::awaitable<void> Exchange::serve(std::optional<std::uint64_t> turn) {
  if (request_.payload) params_share_.set(request_.weight);
  while (turn && *turn != relay_->turn_) co_await relay_->changed_.wait();

  if (relay_->session().is_closing()) throw server_stopped();
  if (!request_.payload) throw relay_->dispatcher_->why_unparsed(request_);
  co_await relay_->dialect().serve(*this);
}

asio::awaitable<void> Exchange::conclude(std::optional<Error> failure) {
  if (request_.payload) take_params();
  memory_.release();
  if (failure && !has_called_) relay_->dispatcher_->count_refusal();
  if (owed_ > 0) {
    // Any more bytes would pass for the rest.
    relay_->session().break_off(failure ? failure->message() : "a reply was cut short");
    co_return;
  }
  if (failure && wire::is_fatal(failure->errc())) {
    relay_->session().expel(request_.id, *failure);
    co_return;
  }
  for (bool more = unread_ > 0; more;) {
    const std::string dropped = co_await next_of_trailer();
    more = !dropped.empty();
  }
  if (failure && !relay_->session().has_last_word()) {
    send({.type = wire::Type::response, .id = request_.id}, wire::encode_error(*failure));
  }
  if (request_.id) relay_->ids_.erase(*request_.id);
  // It still counts meanwhile, so that a peer that does not read is not read.
  co_await relay_->wait_for_room();
}

json::object Exchange::take_params() {
  params_share_.release();
  return std::move(request_.payload->get_object());
}

asio::awaitable<std::string> Exchange::read_trailer() {
  std::string bytes = co_await next_of_trailer();
  if (bytes.empty() && unread_ > 0) throw server_stopped();
  co_return bytes;
}

/// Also gives no bytes once the session has stopped reading.
asio::awaitable<std::string> Exchange::next_of_trailer() {
  if (unread_ == 0) co_return std::string();
  while (!relay_->session().is_closing() && relay_->trailer_.empty()) {
    co_await relay_->changed_.wait();
  }
  std::string bytes = std::exchange(relay_->trailer_, {});
  relay_->trailer_share_.release();
  unread_ -= bytes.size();
  relay_->session().on_relay_change();
  co_return bytes;
}

bool Exchange::is_authenticated() const { return !relay_->session().is_stranger(); }

bool Exchange::is_stream(std::string_view method) const {
  return relay_->dispatcher_->find(method, is_authenticated()).streaming;
}

asio::awaitable<json::object> Exchange::call(std::string method, json::object params) {
  InnerCall inner(*this, method, std::move(params));
  json::object result = co_await inner.result();
  if (inner.had_body()) {
    throw Error(Errc::unsupported,
                fmt::format("`{}` answered with a body, which this envelope cannot carry", method));
  }
  co_return result;
}

void Exchange::reserve(std::size_t bytes) {
  if (!memory_.try_grow(bytes)) throw relay_->dispatcher_->over_budget();
}

void Exchange::reply(const json::value& fields, std::string kind) {
  send({.type = wire::Type::response, .id = request_.id, .method = std::move(kind), .ok = true},
       fields);
}

void Exchange::send(const wire::Envelope& envelope, const json::value& payload) {
  std::string frame;
  relay_->dialect().encode(envelope, &payload, frame);
  reply_encoded(std::move(frame));
}

void Exchange::reply_encoded(std::string frame) {
  std::function<void()> on_written;
  if (sequel_) on_written = [held = sequel_] {};
  relay_->session().send_raw(std::move(frame), std::move(on_written));
}

void Exchange::after_replies(std::function<void()> work) {
  if (!sequel_) sequel_ = std::make_shared<Sequel>();
  sequel_->add(std::move(work));
}

asio::awaitable<void> Exchange::follow_peer() {
  if (!std::exchange(is_paced_, true)) {
    ++relay_->paced_streams_;
    after_replies([progress = relay_] { --progress->paced_streams_; });
  }
  return relay_->wait_for_room();
}

asio::awaitable<void> Exchange::write_trailer(std::string bytes) {
  if (bytes.size() > owed_) throw Error(Errc::internal, "a trailer is longer than was promised");
  owed_ -= bytes.size();
  if (!bytes.empty()) reply_encoded(std::move(bytes));
  return relay_->wait_for_room();
}

}  // namespace bellhop::rpc
