#include "rpc/client/client_call.hpp"

#include <boost/asio/post.hpp>

#include <atomic>

namespace bellhop::rpc {
namespace {

std::size_t size_of_json(const json::value& value) {
  std::size_t bytes = sizeof value;
  if (const json::string* text = value.if_string()) bytes += text->size();
  if (const json::array* array = value.if_array()) {
    for (const json::value& element : *array) bytes += size_of_json(element);
  }
  if (const json::object* object = value.if_object()) {
    for (const auto& entry : *object) bytes += entry.key().size() + size_of_json(entry.value());
  }
  return bytes;
}

}  // namespace

std::size_t size_of(const Request& request) {
  const auto* text = std::get_if<Buffer>(&request.params);
  return (text != nullptr ? text->size() : size_of_json(std::get<json::value>(request.params))) +
         (request.options.body ? request.options.body->size() : 0);
}

/// Carries events to the caller's executor, and drops those that a flood would pile up there.
struct ClientCall::ProgressCallback {
  static constexpr unsigned max_waiting = 16;

  CallOptions::Progress callback;
  std::atomic<unsigned> waiting = 0;
  std::atomic<bool> muted = false;
};

ClientCall::ClientCall(RequestKind kind, std::string&& method, detail::Params&& params,
                       detail::CallValues&& options)
    : request_{kind, std::move(method), std::move(params), std::move(options)} {
  if (kind == RequestKind::stream) stream_ = std::make_unique<StreamState>();
}

void ClientCall::set_completion(Completion<RawReply> done) {
  done_ = std::move(done);
  if (!request_.options.progress) return;
  progress_ = std::make_shared<ProgressCallback>();
  progress_->callback = std::exchange(request_.options.progress, nullptr);
  progress_to_mute_ = progress_;
  progress_executor_ = done_.executor();
}

void ClientCall::intercept(const std::vector<ClientInterceptor>& interceptors) {
  if (request_.kind == RequestKind::connect) return;
  std::shared_ptr<const Metadata>& sent = request_.options.metadata;
  Metadata metadata = sent ? *sent : Metadata();
  try {
    for (const ClientInterceptor& interceptor : interceptors) {
      end_hooks_.add(interceptor(request_.method, metadata));
    }
  } catch (...) {
    fail(Error::from(std::current_exception()));
  }
  sent = metadata.empty() ? nullptr : std::make_shared<const Metadata>(std::move(metadata));
}

void ClientCall::mute_progress() const {
  if (const auto progress = progress_to_mute_.lock()) progress->muted = true;
}

void ClientCall::on_stream_start(MessageSink& sink, json::value result,
                                 std::optional<std::uint64_t> credit) {
  stream_->flow.open(sink, tracking_.id.value_or(0), credit, request_.options.window);
  stream_->takes_input = credit.has_value();
  drop_request();
  done_.succeed(Reply{std::move(result), {}});
}

void ClientCall::on_progress(json::object params) {
  if (!progress_ || progress_->waiting >= ProgressCallback::max_waiting) return;
  ++progress_->waiting;
  asio::post(progress_executor_, [progress = progress_, params = std::move(params)] {
    --progress->waiting;
    if (!progress->muted) progress->callback(params);
  });
}

void ClientCall::succeed(RawReply&& reply) {
  if (!conclude(nullptr)) return;
  if (stream_) {
    finish_stream(detail::ReplyAs<json::value>()(std::move(reply)), nullptr);
  } else {
    done_.succeed(std::move(reply));
  }
}

void ClientCall::fail(const Error& error) {
  if (!conclude(&error)) return;
  const std::exception_ptr thrown = std::make_exception_ptr(error);
  if (stream_) finish_stream(nullptr, thrown);
  done_.fail(thrown);
}

void ClientCall::drop_request() {
  tracking_.may_retry = false;
  tracking_.kept_share.release();
  request_.params.emplace<Buffer>();
  tracking_.body.reset();
}

/// Gives false if the call was over already.
bool ClientCall::conclude(const Error* error) {
  if (progress_) progress_executor_ = nullptr;  // It counts as work for the caller's context.
  progress_.reset();
  drop_request();
  end_hooks_.run(error);
  return !std::exchange(over_, true);
}

void ClientCall::finish_stream(json::value result, std::exception_ptr error) {
  stream_->result = std::move(result);
  stream_->error = error;
  stream_->flow.finish(std::move(error));
  serve_waiter();
}

void ClientCall::wait(Completion<Reply> done) {
  if (stream_->waiter || !stream_->flow.discard_input()) {
    const Error error(Errc::busy, "the stream already has a reader");
    done.fail(std::make_exception_ptr(error.with_delivery(Delivery::unknown)));
    return;
  }
  stream_->waiter = std::move(done);
  serve_waiter();
}

void ClientCall::cancel_wait() {
  const Error error(Errc::cancelled, "the wait was cancelled");
  stream_->waiter.fail(std::make_exception_ptr(error.with_delivery(Delivery::unknown)));
}

void ClientCall::serve_waiter() {
  if (!over_ || !stream_->waiter) return;
  if (stream_->error) {
    stream_->waiter.fail(stream_->error);
  } else {
    stream_->waiter.succeed({stream_->result, {}});
  }
}

}  // namespace bellhop::rpc
