#include "fuzz/script.hpp"
#include "fuzz/targets.hpp"
#include "methods/fs.hpp"
#include "rpc/client/client_session.hpp"
#include "support/suspend.hpp"
#include "support/words.hpp"

#include <bellhop/codec.hpp>
#include <bellhop/methods/jobs.hpp>
#include <bellhop/methods/scan.hpp>
#include <bellhop/methods/status.hpp>

namespace bellhop::fuzz {
namespace {

using Kind = rpc::RequestKind;

constexpr std::size_t stream_window = 1000;

template <class... Results>
void read_as_each(const json::value& result) {
  const auto read = [&]<class Result>(const Result& /*kind*/) {
    try {
      from_result<Result>(result);
    } catch (const Error& error) {
      expect(error.errc() == Errc::bad_reply);
    }
  };
  (read(Results()), ...);
}

class Host {
 public:
  void run(std::string_view script) {
    std::string output =
        play(script, link_, [this](std::string_view words) { loop_.inside([&] { act(words); }); });
    while (test::take_message(output)) {  // It throws if the client has written nonsense.
    }
    link_.cut();
    expect(pending_ == 0);
    expect(ends_ == 1);
  }

 private:
  void act(std::string_view words) {
    const std::string_view verb = cut_word(words);
    if (verb == "prove" && std::exchange(is_challenged_, false)) session_.prove({});
    if (!session_.is_ready()) return;
    if (verb == "call") start(Kind::unary);
    if (verb == "open") start(Kind::stream);
    if (!call_) return;
    if (verb == "cancel" && !call_->is_over()) session_.abandon(*call_, {Errc::cancelled, "no"});

    rpc::Flow* flow = call_->flow();
    if (flow == nullptr || !(flow->is_open() || call_->is_over())) return;
    if (verb == "read") {
      flow->read(counted<std::optional<Chunk>>([](const std::optional<Chunk>& chunk) {
        expect(!chunk || (!chunk->bytes.empty() && chunk->bytes.size() <= stream_window));
      }));
    }
    if (verb == "write") {
      flow->write({"in", std::string(words), std::nullopt}, counted<Nothing>([] {}));
    }
    if (verb == "end") flow->end();
    if (verb == "wait") call_->wait(counted<Reply>([](const Reply&) {}));
  }

  void start(Kind kind) {
    CallOptions options = CallOptions().window(stream_window).deadline(std::chrono::seconds(5));
    options.progress([](const json::object& /*event*/) {});
    call_ = std::make_shared<rpc::ClientCall>(
        rpc::Request{kind, "m", {json::object()}, std::move(options).values()});
    call_->tracking().deadline = expiry(link_.now(), rpc::time_limit(call_->request()));
    call_->set_completion(counted<rpc::RawReply>([](rpc::RawReply reply) {
      read_as_each<StatusReport, ExecResult, methods::ListResult, methods::AttachResult, Finding>(
          detail::ReplyAs<json::value>()(std::move(reply)));
    }));
    session_.start(call_);
  }

  template <class T, class Check>
  Completion<T> counted(Check check) {
    ++pending_;
    return detail::make_completion<T>(
        [this, check](const std::exception_ptr& error, const auto&... value) {
          --pending_;
          if (!error) check(value...);
        },
        loop_.executor());
  }

  test::Loop loop_;
  int pending_ = 0;
  int ends_ = 0;
  bool is_challenged_ = false;
  std::shared_ptr<rpc::ClientCall> call_;  // The latest.
  rpc::ClientSession session_{ConnectOptions().max_calls(8).values(),
                              {[] {}, [this](const Error& /*reason*/) { ++ends_; },
                               [this](const auth::Nonce& /*nonce*/) { is_challenged_ = true; }}};
  test::FakeLink link_{loop_, session_.connection()};
};

}  // namespace

/// The host acts at "@prove", "@call" and "@open", and on its latest call at "@read", "@write
/// BYTES", "@end", "@wait" and "@cancel".
void feed_client(std::string_view input) { Host().run(input); }

}  // namespace bellhop::fuzz
