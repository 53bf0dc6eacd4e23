#include "forward/methods.hpp"

#include "forward/dial.hpp"
#include "support/wakeup.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/write.hpp>

namespace bellhop::agent::forward {
namespace {

using boost::system::error_code;

constexpr std::size_t relay_bytes = 64 << 10;

/// The connection to the guest's server, which the two directions share.
struct Relay {
  explicit Relay(Socket connected) : socket(std::move(connected)) {}
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;

  /// A server on a port gets a reset, so that it does not take a part of its input for the whole.
  ~Relay() {
    if (input_is_over && !input_error) return;
    const linger reset{1, 0};
    ::setsockopt(socket.native_handle(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  }

  Socket socket;
  bool input_is_over = false;
  error_code input_error;
  Wakeup changed;
};

/// A failure does not end the call yet: a server may answer and close before it has read all.
asio::awaitable<void> relay_input(std::shared_ptr<Relay> relay, Stream& call) {
  while (const std::optional<Chunk> chunk = co_await call.read()) {
    const auto [error, count] = co_await asio::async_write(
        relay->socket, asio::buffer(chunk->bytes), asio::as_tuple(asio::use_awaitable));
    relay->input_error = error;
    if (error) break;
  }
  if (!relay->input_error) ::shutdown(relay->socket.native_handle(), SHUT_WR);
  relay->input_is_over = true;
  relay->changed.notify();
}

asio::awaitable<error_code> relay_output(Relay& relay, Stream& call) {
  std::string buffer(relay_bytes, '\0');
  for (;;) {
    const auto [error, count] = co_await relay.socket.async_read_some(
        asio::buffer(buffer), asio::as_tuple(asio::use_awaitable));
    if (error) co_return error;
    co_await call.write("data", buffer.substr(0, count));
  }
}

asio::awaitable<void> relay_both(Workers& workers, const methods::ForwardParams& params,
                                 Stream& call) {
  call.reserve(2 * relay_bytes);  // The buffer, and the piece that waits for credit.
  call.accept_input("data");
  Socket socket = co_await dial(params, workers, call);
  const auto relay = std::make_shared<Relay>(std::move(socket));
  call.start(json::object());
  call.spawn(relay_input(relay, call));

  const error_code output_end = co_await relay_output(*relay, call);
  if (output_end != asio::error::eof)
    throw Error::from_errno(output_end.value(), "read from " + describe(params));
  call.end();
  while (!relay->input_is_over) co_await relay->changed.wait();
  if (relay->input_error)
    throw Error::from_errno(relay->input_error.value(), "write to " + describe(params));
}

}  // namespace

void add_methods(Registry& registry) {
  registry.add_stream(
      "forward",
      [workers = std::make_shared<Workers>("dialling Unix sockets", 4)](
          const methods::ForwardParams& params, Stream& call) {
        return relay_both(*workers, params, call);
      },
      Traits().group("forward").retry_when_busy());
}

}  // namespace bellhop::agent::forward
