#include "rpc/client/hello_probe.hpp"

#include "rpc/socket_link.hpp"

namespace bellhop::rpc {

HelloProbe::HelloProbe(const asio::any_io_executor& executor, const Address& address,
                       std::function<void()> on_answer)
    : session_(std::make_shared<ClientSession>(
          detail::ConnectValues(),
          ClientSession::Observer{std::move(on_answer), [](const Error& /*reason*/) {}})),
      dial_(std::make_shared<transport::Dial>(
          executor, address,
          [session = session_](Socket socket, std::string_view early) {
            run_on_socket(connection_of(session), std::move(socket), early);
          },
          [](const Error& /*error*/) {})) {
  dial_->start();
}

HelloProbe::~HelloProbe() {
  dial_->abort();
  session_->end(Error(Errc::closed, "the probe is over"));
}

}  // namespace bellhop::rpc
