#pragma once

#include <bellhop/client_stream.hpp>
#include <bellhop/error.hpp>
#include <bellhop/limits.hpp>

#include <boost/asio/buffer.hpp>
#include <boost/asio/compose.hpp>

namespace bellhop {

/// A connection to a server in the guest. Dropping it before `wait` has completed aborts it.
///
/// Any thread may use it, and reading and writing may go on at once. Do not move or destroy it
/// while an operation is pending. It is also an Asio `AsyncStream`, so Beast or TLS can run over
/// it.
class Tunnel {
 public:
  using executor_type = asio::any_io_executor;

  /// An empty tunnel, on which every operation fails with `closed`.
  Tunnel() noexcept;
  /// For the library's own use.
  explicit Tunnel(ClientStream stream) : stream_(std::move(stream)) {}

  executor_type get_executor() const { return stream_.get_executor(); }

  /// The next bytes, or nothing once the server has closed its side. Cancelling it loses none.
  asio::awaitable<std::optional<std::string>> read();

  /// Sends all of `bytes`. If it is cancelled, some of them may already have been sent.
  template <detail::Token Token = asio::use_awaitable_t<>>
  auto write(std::string bytes, Token&& token = Token()) {
    return stream_.write("data", std::move(bytes), std::forward<Token>(token));
  }

  /// A half-close: the server reads end of file, and may still answer.
  void end() { stream_.end(); }

  /// Completes once both sides have ended, and all that was written has reached the server's
  /// socket. It discards whatever is unread, and `read` cannot be used afterwards.
  asio::awaitable<void> wait() { return stream_.wait<void>(); }

  /// Aborts the connection. Operations then throw `cancelled`.
  void cancel() noexcept { stream_.cancel(); }

  BELLHOP_TOKEN_OVERLOAD(read)
  BELLHOP_TOKEN_OVERLOAD(wait)

  // The `AsyncStream` interface. The completion signature is `void(error_code, std::size_t)`. The
  // error is `asio::error::eof` at the end, `operation_aborted` after a cancellation, and otherwise
  // an `Errc`.

  template <class Buffers, class Token = asio::use_awaitable_t<>>
  auto async_read_some(const Buffers& buffers, Token&& token = Token()) {
    return asio::async_compose<Token, IoSignature>(ReadSome<Buffers>(*this, buffers), token,
                                                   get_executor());
  }

  template <class Buffers, class Token = asio::use_awaitable_t<>>
  auto async_write_some(const Buffers& buffers, Token&& token = Token()) {
    return asio::async_compose<Token, IoSignature>(WriteSome<Buffers>(*this, buffers), token,
                                                   get_executor());
  }

  /// The same as `cancel`. Layered streams call it by this name.
  void close() noexcept { cancel(); }

  // `asio::ssl::stream` asks for these.
  using lowest_layer_type = Tunnel;
  Tunnel& lowest_layer() { return *this; }
  const Tunnel& lowest_layer() const { return *this; }

 private:
  using IoSignature = void(boost::system::error_code, std::size_t);

  template <class Buffers>
  class ReadSome;
  template <class Buffers>
  class WriteSome;

  static boost::system::error_code to_error_code(const std::exception_ptr& error);

  ClientStream stream_;
  std::string received_;  // The last chunk, of which `async_read_some` has taken `taken_` bytes.
  std::size_t taken_ = 0;
};

template <class Buffers>
class Tunnel::ReadSome {
 public:
  ReadSome(Tunnel& tunnel, const Buffers& buffers) : tunnel_(tunnel), buffers_(buffers) {}

  template <class Self>
  void operator()(Self& self) {
    self.reset_cancellation_state(asio::enable_partial_cancellation());
    if (tunnel_.taken_ == tunnel_.received_.size() && asio::buffer_size(buffers_) > 0) {
      tunnel_.stream_.read(std::move(self));
    } else if (!std::exchange(has_posted_, true)) {
      asio::post(std::move(self));  // An operation never completes inside the call that starts it.
    } else {
      complete(self);
    }
  }

  template <class Self>
  void operator()(Self& self, const std::exception_ptr& error, std::optional<Chunk> chunk) {
    if (error || !chunk) {
      self.complete(error ? to_error_code(error) : asio::error::eof, 0);
    } else if (chunk->channel != "data") {
      tunnel_.stream_.read(std::move(self));
    } else {
      tunnel_.received_ = std::move(chunk->bytes);
      tunnel_.taken_ = 0;
      complete(self);
    }
  }

 private:
  template <class Self>
  void complete(Self& self) {
    const std::size_t count =
        asio::buffer_copy(buffers_, asio::buffer(tunnel_.received_) + tunnel_.taken_);
    tunnel_.taken_ += count;
    self.complete({}, count);
  }

  Tunnel& tunnel_;
  Buffers buffers_;
  bool has_posted_ = false;
};

template <class Buffers>
class Tunnel::WriteSome {
 public:
  WriteSome(Tunnel& tunnel, const Buffers& buffers) : tunnel_(tunnel), buffers_(buffers) {}

  template <class Self>
  void operator()(Self& self) {
    self.reset_cancellation_state(asio::enable_partial_cancellation());
    size_ = std::min(asio::buffer_size(buffers_), limits::max_data_bytes);
    std::string bytes(size_, '\0');
    asio::buffer_copy(asio::buffer(bytes), buffers_);
    tunnel_.write(std::move(bytes), std::move(self));
  }

  template <class Self>
  void operator()(Self& self, const std::exception_ptr& error) {
    self.complete(error ? to_error_code(error) : boost::system::error_code(), error ? 0 : size_);
  }

 private:
  Tunnel& tunnel_;
  Buffers buffers_;
  std::size_t size_ = 0;
};

}  // namespace bellhop
