// The echo over Cap'n Proto's two-party RPC.
#include "echo.capnp.h"
#include "measure.hpp"

#include <capnp/ez-rpc.h>

namespace {

using measure::Words;

// NOLINTNEXTLINE(*-virtual-class-destructor): KJ destroys it by its own type.
class Echoer final : public Echo::Server {
  kj::Promise<void> say(SayContext context) override {
    context.getResults().setText(context.getParams().getText());
    return kj::READY_NOW;
  }
};

void serve(const std::string& socket, const Words& /*words*/) {
  capnp::EzRpcServer server(kj::heap<Echoer>(), "unix:" + socket);
  kj::NEVER_DONE.wait(server.getWaitScope());
}

kj::Promise<void> chain(Echo::Client& echoer, capnp::Text::Reader sent, int left) {
  if (left == 0) return kj::READY_NOW;
  auto request = echoer.sayRequest();
  request.setText(sent);
  return request.send().then([&echoer, sent, left](auto&& response) {
    measure::require(response.getText() == sent, "the echo differs");
    return chain(echoer, sent, left - 1);
  });
}

void echo(const std::string& socket, const Words& words) {
  capnp::EzRpcClient client("unix:" + socket);
  Echo::Client echoer = client.getMain<Echo>();
  const std::string sent = measure::echo_text();
  measure::echo(words, [&](int in_flight, int each) {
    auto chains = kj::heapArrayBuilder<kj::Promise<void>>(static_cast<std::size_t>(in_flight));
    while (!chains.isFull()) chains.add(chain(echoer, sent, each));
    kj::joinPromises(chains.finish()).wait(client.getWaitScope());
  });
}

}  // namespace

int main(int argc, char** argv) {
  return measure::run_main(argc, argv, {{"serve", serve}, {"echo", echo}});
}
