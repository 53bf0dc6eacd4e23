#pragma once

#include <bellhop/chunk.hpp>
#include <bellhop/detail/async.hpp>
#include <bellhop/detail/params.hpp>

#include <memory>
#include <optional>
#include <string>

namespace bellhop {

namespace rpc {
class ClientCall;
}

namespace detail {

/// One streaming call, and the client that it belongs to. Both are null for an empty stream.
struct StreamRef {
  std::shared_ptr<rpc::ClientCore> core;
  std::shared_ptr<rpc::ClientCall> call;

  void read(Completion<std::optional<Chunk>> done, asio::cancellation_slot slot) const;
  void write(Chunk chunk, Completion<Nothing> done, asio::cancellation_slot slot) const;
  void wait(Completion<Reply> done, asio::cancellation_slot slot) const;
};

inline asio::any_io_executor executor_of(const StreamRef& stream) {
  return executor_of(stream.core);
}

}  // namespace detail

/// The caller's end of a stream of bytes. Dropping it cancels the call.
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

  asio::any_io_executor get_executor() const { return detail::executor_of(ref_); }

  /// The result that the server opened the stream with.
  const json::value& start_result() const { return start_result_; }

  /// Whether the server accepts `write`.
  bool takes_input() const { return takes_input_; }

  /// Gives the next `Chunk` of output, or an empty optional at the end. If the call has failed, it
  /// throws after the last chunk that arrived. Only one read may be pending. Cancelling it loses no
  /// output.
  template <detail::Token Token = asio::use_awaitable_t<>>
  auto read(Token&& token = Token()) {
    const auto start = [](const auto& operation, const detail::StreamRef& stream) {
      stream.read(operation.template completion<std::optional<Chunk>>(), operation.slot);
    };
    return detail::initiate<std::optional<Chunk>>(std::forward<Token>(token), start, ref_);
  }

  /// Sends `bytes`, and waits while the server is not reading. Throws `closed` if the call has
  /// succeeded, and the call's error if it has failed. Cancelling it drops every write that is
  /// still waiting, perhaps after a part was sent, and leaves the stream open.
  template <detail::Token Token = asio::use_awaitable_t<>>
  auto write(std::string channel, std::string bytes, Token&& token = Token()) {
    return write_chunk({std::move(channel), std::move(bytes), std::nullopt},
                       std::forward<Token>(token));
  }

  /// The same, and tells the server the position of the bytes: see `Chunk::offset`.
  template <detail::Token Token = asio::use_awaitable_t<>>
  auto write_at(std::string channel, std::string bytes, std::uint64_t offset,
                Token&& token = Token()) {
    return write_chunk({std::move(channel), std::move(bytes), offset}, std::forward<Token>(token));
  }

  /// Tells the server that no input follows the writes that have begun.
  void end();

  /// Gives the call's result. It discards any output that is left, so that the server never stalls,
  /// and `read` cannot be used afterwards. Cancelling it leaves the call running.
  template <class Result = json::value, detail::Token Token = asio::use_awaitable_t<>>
  auto wait(Token&& token = Token()) {
    const auto start = [](const auto& operation, const detail::StreamRef& stream) {
      stream.wait(operation.template completion<Reply>(detail::ReplyAs<Result>()), operation.slot);
    };
    return detail::initiate<Result>(std::forward<Token>(token), start, ref_);
  }

  /// Ends the call with `cancelled`, unless it is already over.
  void cancel() noexcept;

  // For the library's own use.
  explicit ClientStream(detail::StreamRef ref) noexcept;
  void set_started(json::value start_result);

 private:
  template <class Token>
  auto write_chunk(Chunk chunk, Token&& token) {
    const auto start = [](const auto& operation, const detail::StreamRef& stream, Chunk&& sent) {
      stream.write(std::move(sent), operation.template completion<detail::Nothing>(),
                   operation.slot);
    };
    return detail::initiate<void>(std::forward<Token>(token), start, ref_, std::move(chunk));
  }

  detail::StreamRef ref_;
  json::value start_result_;
  bool takes_input_ = false;
};

}  // namespace bellhop
