#include "forward/methods.hpp"

#include "forward/dial.hpp"
#include "support/wakeup.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/write.hpp>

namespace bellhop::agent::forward {
namespace {

using boost::system::error_code;

constexpr std::size_t copy_buffer_bytes = 64 << 10;

/// The connection to the guest's server, which the two directions share.
struct TunnelState {
  explicit TunnelState(Socket connected) : socket(std::move(connected)) {}
  TunnelState(const TunnelState&) = delete;
  TunnelState& operator=(const TunnelState&) = delete;

  /// A server on a port gets a reset, so that it does not take a part of its input for the whole.
  ~TunnelState() {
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
asio::awaitable<void> copy_input(std::shared_ptr<TunnelState> tunnel, Stream& call) {
  while (const std::optional<Chunk> chunk = co_await call.read()) {
    const auto [error, count] = co_await asio::async_write(
        tunnel->socket, asio::buffer(chunk->bytes), asio::as_tuple(asio::use_awaitable));
    tunnel->input_error = error;
    if (error) break;
  }
  if (!tunnel->input_error) ::shutdown(tunnel->socket.native_handle(), SHUT_WR);
  tunnel->input_is_over = true;
  tunnel->changed.notify();
}

asio::awaitable<error_code> copy_output(TunnelState& tunnel, Stream& call) {
  std::string buffer(copy_buffer_bytes, '\0');
  for (;;) {
    const auto [error, count] = co_await tunnel.socket.async_read_some(
        asio::buffer(buffer), asio::as_tuple(asio::use_awaitable));
    if (error) co_return error;
    co_await call.write("data", buffer.substr(0, count));
  }
}

asio::awaitable<void> copy_both_ways(Workers& workers, const methods::ForwardParams& params,
                                     Stream& call) {
  call.reserve(2 * copy_buffer_bytes);  // The buffer, and the piece that waits for credit.
  call.accept_input("data");
  Socket socket = co_await dial(params, workers, call);
  const auto tunnel = std::make_shared<TunnelState>(std::move(socket));
  call.start(json::object());
  call.spawn(copy_input(tunnel, call));

  const error_code output_end = co_await copy_output(*tunnel, call);
  if (output_end != asio::error::eof)
    throw Error::from_errno(output_end.value(), "read from " + describe(params));
  call.end();
  while (!tunnel->input_is_over) co_await tunnel->changed.wait();
  if (tunnel->input_error) {
    throw Error::from_errno(tunnel->input_error.value(), "write to " + describe(params));
  }
}

}  // namespace

void add_methods(Registry& registry) {
  registry.add(methods::forward, [workers = std::make_shared<Workers>("dialling Unix sockets", 4)](
                                     const methods::ForwardParams& params, Stream& call) {
    return copy_both_ways(*workers, params, call);
  });
}

}  // namespace bellhop::agent::forward
