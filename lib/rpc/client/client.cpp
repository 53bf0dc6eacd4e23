#include "os/vsock.hpp"
#include "rpc/client/client_core.hpp"
#include "support/access.hpp"
#include "support/suspend.hpp"

#include <bellhop/client.hpp>

#include <boost/asio/system_executor.hpp>
#include <fmt/format.h>

namespace bellhop {
namespace {

using rpc::ClientCall;
using rpc::Connector;
using Kind = rpc::Request::Kind;

/// Takes a call to the strand, or fails it if the context shuts down first. Merely letting go would
/// not do: a coroutine that waits for a call may also hold it.
class Submission {
 public:
  explicit Submission(std::shared_ptr<ClientCall> call) : call_(std::move(call)) {}
  Submission(Submission&&) noexcept = default;
  Submission& operator=(Submission&&) = delete;
  ~Submission() {
    if (call_) call_->fail(Error(Errc::closed, "the client's context has shut down"));
  }

  void operator()(Connector& connector) { connector.submit(std::exchange(call_, nullptr)); }

 private:
  std::shared_ptr<ClientCall> call_;
};

void submit(const std::shared_ptr<rpc::ClientCore>& core, std::shared_ptr<ClientCall> call,
            Completion<Reply> done, asio::cancellation_slot slot) {
  if (!core) {
    done.fail(std::make_exception_ptr(Error(Errc::closed, "this client handle is empty")));
    return;
  }
  call->set_completion(std::move(done));
  if (slot.is_connected()) {
    // Weak, since a slot is emitted and cleared on the caller's executor, at its own pace.
    on_cancellation(slot, [weak_core = std::weak_ptr(core), weak_call = std::weak_ptr(call)] {
      const auto core = weak_core.lock();
      if (!core) return;
      core->post([weak_call](Connector& connector) {
        if (const auto call = weak_call.lock()) connector.cancel(*call);
      });
    });
  }
  core->enter(Submission(std::move(call)));
}

asio::awaitable<Reply> run(std::shared_ptr<rpc::ClientCore> core,
                           std::shared_ptr<ClientCall> call) {
  return suspend<Reply>([core = std::move(core), call = std::move(call)](auto done, auto slot) {
    submit(core, call, std::move(done), slot);
  });
}

std::shared_ptr<ClientCall> make_call(Kind kind, std::string&& method, detail::Params&& params,
                                      CallOptions&& options) {
  return std::make_shared<ClientCall>(
      rpc::Request{kind, std::move(method), std::move(params), values_of(std::move(options))});
}

}  // namespace

Client::Client() noexcept = default;

Client::Client(const asio::any_io_executor& executor, const Address& address,
               const ConnectOptions& options) {
  if (address.kind() == Address::Kind::vsock && !address.cid()) {
    throw Error(Errc::invalid_params,
                fmt::format("{} is an address to listen on; to dial, use vsock:CID:{}",
                            address.str(), address.port()));
  }
  if (address.kind() == Address::Kind::vsock) vsock::require();
  core_ = rpc::ClientCore::create(executor, address, values_of(options));
}

asio::awaitable<void> Client::connect() const { return connect(CallOptions()); }

asio::awaitable<void> Client::connect(CallOptions options) const {
  return drop_result(run(core_, make_call(Kind::connect, {}, {}, std::move(options))));
}

std::uint64_t Client::bytes_transferred() const { return core_ ? core_->bytes_transferred() : 0; }

void Client::close() const {
  if (!core_) return;
  core_->post(
      [](Connector& connector) { connector.close(Error(Errc::closed, "the client was closed")); });
}

asio::any_io_executor Client::fallback_executor(const std::shared_ptr<rpc::ClientCore>& core) {
  if (core) return core->executor();
  return asio::system_executor();
}

void Client::start_call(const std::shared_ptr<rpc::ClientCore>& core, std::string&& method,
                        detail::Params&& params, CallOptions&& options,
                        asio::cancellation_slot slot, Completion<Reply> done) {
  submit(core, make_call(Kind::unary, std::move(method), std::move(params), std::move(options)),
         std::move(done), slot);
}

asio::awaitable<ClientStream> Client::open_stream(Client self, std::string method,
                                                  detail::Params params, CallOptions options) {
  auto call = make_call(Kind::stream, std::move(method), std::move(params), std::move(options));
  ClientStream stream(self.core_, call);  // First, so that the call ends with this coroutine.
  Reply start = co_await run(self.core_, call);
  stream.start_result_ = std::move(start.result);
  stream.takes_input_ = call->takes_input();
  co_return stream;
}

asio::awaitable<void> Client::send_one_way(const Client& self, std::string method,
                                           detail::Params params, CallOptions options) {
  return drop_result(run(self.core_, make_call(Kind::one_way, std::move(method), std::move(params),
                                               std::move(options))));
}

}  // namespace bellhop
