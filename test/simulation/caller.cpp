#include "simulation/caller.hpp"

namespace bellhop::test::simulation {
namespace {

using Kind = rpc::RequestKind;

std::string_view some_bytes(Random& random, std::size_t maximum) {
  static const std::string all = noise(2 << 20);
  return std::string_view(all).substr(random.below(1 << 20), random.size_up_to(maximum));
}

}  // namespace

/// `then` hears the error too, which is null on success.
template <class T, class Then>
Completion<T> Caller::completion(Then then) {
  ++pending_;
  return detail::make_completion<T>(
      [this, then](const std::exception_ptr& error, const auto&... value) {
        CHECK(--pending_ >= 0);
        then(error, value...);
      },
      loop_.executor());
}

Caller::Caller(Loop& loop, Connection& connection, Random& random, std::string name,
               std::size_t max_bytes)
    : loop_(loop),
      connection_(connection),
      random_(random),
      name_(std::move(name)),
      bytes_(some_bytes(random, max_bytes)),
      call_(std::make_shared<rpc::ClientCall>(draw_request())) {
  call_->tracking().deadline = expiry(connection.now(), rpc::time_limit(call_->request()));
  call_->set_completion(completion<rpc::RawReply>([this](const auto& error, rpc::RawReply reply) {
    error ? on_failure(error) : on_reply(detail::ReplyAs<Reply>()(std::move(reply)));
  }));
  connection.client().start(call_);
}

rpc::Request Caller::draw_request() {
  CallOptions options;
  if (random_.one_in(4)) options.deadline(Duration(random_.size_up_to(300)));
  const json::value text = params("text", name_);
  switch (random_.below(8)) {
    case 0: return {Kind::one_way, "x.echo", {text}, options.values()};
    case 1: return {Kind::unary, "x.echo", {text}, options.values()};
    case 2: return {Kind::unary, "x.hold", {text}, options.values()};
    case 3:
    case 4:
      options.body(std::string(bytes_));
      return {Kind::unary, "x.mirror", {json::object()}, options.values()};
    default:
      options.window(bytes_.size() / 16 + random_.size_up_to(2 * bytes_.size()));
      return {Kind::stream, "x.copy", {json::object()}, options.values()};
  }
}

void Caller::on_reply(const Reply& reply) {
  const rpc::Request& request = call_->request();
  is_open_ = request.kind == Kind::stream;
  if (is_open_) return;
  if (request.method == "x.mirror") {
    CHECK((reply.body == bytes_));
  } else if (request.kind == Kind::unary) {
    CHECK(reply.result == params("text", name_));
  }
  end_with("ok");
}

bool Caller::proceed() {
  if (!is_open_ || !ending_.empty()) return false;
  const int before = pending_;
  if (input_ == Input::idle) read();
  if (!is_writing_) write();
  return pending_ > before;
}

void Caller::read() {
  input_ = Input::reading;
  call_->flow()->read(
      completion<std::optional<Chunk>>([this](const auto& error, const auto& chunk) {
        input_ = Input::idle;
        if (!std::exchange(is_read_cancelled_, false) || !error) on_chunk(chunk);
      }));
}

void Caller::on_chunk(const std::optional<Chunk>& chunk) {
  if (chunk) {
    CHECK((chunk->bytes == bytes_.substr(received_, chunk->bytes.size())));
    received_ += chunk->bytes.size();
    return;
  }
  input_ = Input::ended;
  call_->wait(completion<Reply>([this](const auto& error, const Reply& reply) {
    if (error) return on_failure(error);
    CHECK(reply.result == params("bytes", bytes_.size()));
    CHECK(received_ == bytes_.size());
    end_with("ok");
  }));
}

void Caller::write() {
  is_writing_ = true;
  const std::string_view piece = bytes_.substr(sent_, random_.size_up_to(bytes_.size()));
  sent_ += piece.size();
  call_->flow()->write({"in", std::string(piece), std::nullopt},
                       completion<Nothing>([this](const auto& error) {
                         is_writing_ = error || sent_ == bytes_.size();
                       }));
  if (sent_ == bytes_.size()) call_->flow()->end();
}

void Caller::cancel() {
  if (call_->is_over()) return;
  was_cancelled_ = true;
  connection_.client().abandon(*call_, Error(Errc::cancelled, "the call was cancelled"));
}

void Caller::cancel_read() {
  if (input_ != Input::reading) return;
  is_read_cancelled_ = true;
  call_->flow()->cancel_read();
}

void Caller::end_with(std::string ending) {
  CHECK(ending_.empty());
  ending_ = std::move(ending);
}

/// Each failure needs its reason.
void Caller::on_failure(const std::exception_ptr& thrown) {
  const Error error = failure_of([&] { std::rethrow_exception(thrown); });
  CAPTURE(error.message());
  switch (error.errc()) {
    case Errc::busy: break;
    case Errc::cancelled: CHECK(was_cancelled_); break;
    case Errc::timeout: CHECK(connection_.now() >= call_->tracking().deadline); break;
    case Errc::disconnected: CHECK(connection_.may_be_lost); break;
    default: FAIL_CHECK(error.name());
  }
  end_with(error.name());
}

}  // namespace bellhop::test::simulation
