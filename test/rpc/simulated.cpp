#include "rpc/simulated.hpp"

namespace bellhop::test {
namespace {

Registry prepared(Registry registry, const SimulatedServer::Prepare& prepare) {
  if (prepare) prepare(registry);
  return registry;
}

std::shared_ptr<const auth::AuthorizedKeys> keys_for(const std::optional<PublicKey>& key) {
  if (!key) return nullptr;
  return std::make_shared<const auth::AuthorizedKeys>(std::vector{*key}, std::nullopt);
}

}  // namespace

SimulatedServer::SimulatedServer(const ServerOptions& options, const Prepare& prepare,
                                 const std::optional<PublicKey>& key)
    : context(std::make_shared<rpc::ServerContext>(loop.executor(),
                                                   prepared(methods.registry(), prepare), options)),
      session(context, Peer(), keys_for(key)) {}

SimulatedServer::~SimulatedServer() {
  link.drain();
  link.cut();
  CHECK(context->stats.handlers() == 0);
  CHECK(context->stats.counters().calls_in_flight == 0);
  CHECK(context->stats.counters().connections == 0);
  CHECK(context->budget->used() == 0);
}

json::value SimulatedServer::ask(const json::value& message) {
  link.send(message);
  return link.receive();
}

void SimulatedServer::hold(const json::value& id, const std::string& name, json::object more) {
  more["params"] = params("text", name);
  link.send(request(id, "x.hold", more));
}

void SimulatedServer::release(const std::string& name) {
  loop.inside([&] { methods.release(name); });
}

bool SimulatedServer::answers_ping() {
  return ask(request("ping", "ping")) == response("ping", params("ready", true));
}

SimulatedClient::SimulatedClient(const ConnectOptions& options, bool crosses_vsock)
    : session(options.values(), {[] {}, [this](const Error& reason) { end = reason; }}),
      link(loop, session.connection(), crosses_vsock) {}

void SimulatedClient::greet() {
  link.send(response(link.receive().at("id"), hello_result({"ping", "m"})));
  REQUIRE(session.is_ready());
}

const SimulatedClient::Caller& SimulatedClient::start(rpc::RequestKind kind, std::string method,
                                                      CallOptions options, json::value params) {
  Caller& caller = callers.emplace_back();
  caller.call = std::make_shared<rpc::ClientCall>(
      rpc::Request{kind, std::move(method), {std::move(params)}, std::move(options).values()});
  caller.call->tracking().deadline = expiry(link.now(), rpc::time_limit(caller.call->request()));
  caller.call->set_completion(detail::make_completion<rpc::RawReply>(
      [&caller](const std::exception_ptr& error, Reply reply) {
        ++caller.completions;
        caller.reply = std::move(reply);
        if (error) caller.failure = failure_of([&] { std::rethrow_exception(error); });
      },
      loop.executor(), detail::ReplyAs<Reply>()));
  loop.inside([&] { session.start(caller.call); });
  return caller;
}

const SimulatedClient::Caller& SimulatedClient::call(CallOptions options) {
  return start(rpc::RequestKind::unary, "m", std::move(options));
}

const SimulatedClient::Caller& SimulatedClient::open(std::size_t window,
                                                     std::optional<std::uint64_t> credit) {
  const Caller& stream = start(rpc::RequestKind::stream, "m", CallOptions().window(window));
  link.send(params("type", "stream_start", "id", link.receive().at("id"), "result", json::object(),
                   "window", credit));
  return stream;
}

Pending<std::optional<Chunk>> SimulatedClient::read(const Caller& stream) {
  return loop.start(suspend<std::optional<Chunk>>(
      [&](auto done, auto /*slot*/) { stream.call->flow()->read(std::move(done)); }));
}

Pending<void> SimulatedClient::write(const Caller& stream, std::string channel, std::string bytes) {
  return loop.start(suspend<Nothing>([&](auto done, auto /*slot*/) {
    stream.call->flow()->write({std::move(channel), std::move(bytes), std::nullopt},
                               std::move(done));
  }));
}

}  // namespace bellhop::test
