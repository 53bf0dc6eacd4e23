#pragma once

#include <bellhop/chunk.hpp>
#include <bellhop/namespaces.hpp>

#include <boost/asio/awaitable.hpp>
#include <boost/json/value.hpp>

#include <memory>
#include <optional>
#include <string>

namespace bellhop {

namespace rpc {
class ClientCore;
class ClientCall;
}  // namespace rpc

/// The caller's end of a stream. Dropping it cancels the call.
///
/// Any thread may use it, and reading and writing may go on at once. It keeps its connection open,
/// as a `Client` does.
class ClientStream {
 public:
  /// An empty stream, on which every operation fails with `closed`.
  ClientStream() noexcept;
  ClientStream(ClientStream&&) noexcept;
  ClientStream& operator=(ClientStream&& other) noexcept;
  ~ClientStream();

  /// The result that the server opened the stream with.
  const json::value& start_result() const { return start_result_; }

  /// Whether the server opened it for `write`.
  bool takes_input() const { return takes_input_; }

  /// The next piece of output, or nothing at its end. If the call failed, it throws after the last
  /// piece that arrived. One read at a time; cancelling it loses no output.
  asio::awaitable<std::optional<Chunk>> read();

  /// Sends `bytes` as the server's credit allows. Throws `closed` if the call has ended well, and
  /// the call's error if not. Cancelling it drops every write that is still waiting, perhaps after
  /// a part was sent, and leaves the stream open.
  asio::awaitable<void> write(std::string channel, std::string bytes);

  /// Tells the server that no input follows the writes already begun.
  void end();

  /// The call's result. It takes the place of `read`, and discards whatever output is left, so that
  /// the server is never stalled. Cancelling it leaves the call running.
  asio::awaitable<json::value> wait();

  /// Ends the call with `cancelled`, unless it is already over.
  void cancel() noexcept;

 private:
  friend class Client;
  ClientStream(std::shared_ptr<rpc::ClientCore> core, std::shared_ptr<rpc::ClientCall> call);

  std::shared_ptr<rpc::ClientCore> core_;
  std::shared_ptr<rpc::ClientCall> call_;
  json::value start_result_;
  bool takes_input_ = false;
};

}  // namespace bellhop
