#pragma once

#include <bellhop/namespaces.hpp>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/buffer.hpp>

#include <functional>
#include <memory>
#include <span>
#include <utility>

namespace bellhop {

namespace detail {

/// An Asio stream, with its type erased.
class AnyStream {
 public:
  using Handler = asio::executor_binder<std::function<void(boost::system::error_code, std::size_t)>,
                                        asio::any_io_executor>;

  AnyStream() = default;
  AnyStream(const AnyStream&) = delete;
  AnyStream& operator=(const AnyStream&) = delete;
  virtual ~AnyStream() = default;

  virtual void read_some(asio::mutable_buffer buffer, Handler handler) = 0;
  virtual void write_some(std::span<const asio::const_buffer> buffers, Handler handler) = 0;
  /// Closes the stream, which aborts its pending operations.
  virtual void close() = 0;
  /// The descriptor at the bottom of the stream's layers, or -1 if it has none.
  virtual int descriptor() = 0;
};

template <class Stream>
void close_lowest_layer(Stream& stream) {
  if constexpr (requires { stream.close(); }) {
    stream.close();
  } else {
    static_assert(
        requires { stream.next_layer(); }, "a transport needs a close() or a next_layer()");
    close_lowest_layer(stream.next_layer());
  }
}

template <class Stream>
int lowest_descriptor(Stream& stream) {
  if constexpr (requires { stream.next_layer(); }) {
    return lowest_descriptor(stream.next_layer());
  } else if constexpr (requires { stream.socket(); }) {  // As Beast's `tcp_stream` has.
    return lowest_descriptor(stream.socket());
  } else if constexpr (requires {
                         { stream.native_handle() } -> std::same_as<int>;
                       }) {
    return stream.native_handle();
  } else {
    return -1;
  }
}

/// Implements `AnyStream` for one type of stream.
template <class Stream>
class StreamHolder final : public AnyStream {
 public:
  explicit StreamHolder(Stream stream) : stream_(std::move(stream)) {}

  void read_some(asio::mutable_buffer buffer, Handler handler) override {
    stream_.async_read_some(buffer, std::move(handler));
  }
  void write_some(std::span<const asio::const_buffer> buffers, Handler handler) override {
    stream_.async_write_some(buffers, std::move(handler));
  }
  void close() override { close_lowest_layer(stream_); }
  int descriptor() override { return lowest_descriptor(stream_); }

 private:
  Stream stream_;
};

template <class T>
concept AsyncStream = requires(T& stream, AnyStream::Handler handler) {
  stream.async_read_some(asio::mutable_buffer(), std::move(handler));
  stream.async_write_some(asio::const_buffer(), std::move(handler));
};

/// A socket or a `posix::stream_descriptor`, which is nothing more than its descriptor.
template <class T>
concept PlainDescriptor = AsyncStream<T> && requires(T& stream) {
  { stream.release() } -> std::same_as<int>;
};

}  // namespace detail

/// A connected byte stream of your own, for a `Client` or a `Server` to run one connection over.
/// It owns the stream, and closes it when that connection ends.
///
/// The protocol has no encryption. On a network, wrap the socket in TLS.
class Transport {
 public:
  /// Takes any Asio stream that can be moved, and has `close()` or a `next_layer()` that does.
  template <detail::AsyncStream Stream>
  explicit Transport(Stream stream) {
    if constexpr (detail::PlainDescriptor<Stream>) {
      *this = from_descriptor(stream.release());
    } else {
      adopt(std::make_unique<detail::StreamHolder<Stream>>(std::move(stream)));
    }
  }

  /// Takes a descriptor that both reads and writes, such as a connected stream socket.
  static Transport from_descriptor(int descriptor);

  /// Takes one descriptor to read and another to write, such as two pipes. It makes both
  /// non-blocking. A write to a closed pipe raises no SIGPIPE.
  static Transport from_descriptors(int input, int output);

  Transport(Transport&& other) noexcept;
  Transport& operator=(Transport&& other) noexcept;
  ~Transport();

  // The rest is for the library's own use.

  /// The descriptor that input comes from, or -1 if that is not known. It is not given up.
  int input_descriptor() const;
  /// Gives up the descriptor if this is a socket. Otherwise it gives -1.
  int release_socket();
  /// Gives up the stream, if this is not a socket.
  std::unique_ptr<detail::AnyStream> release_stream(const asio::any_io_executor& executor);

 private:
  Transport(int input, int output) noexcept : input_(input), output_(output) {}

  void adopt(std::unique_ptr<detail::AnyStream> stream);

  // One socket is held in `input_` alone. Other descriptors fill both, and a stream fills neither.
  int input_ = -1;
  int output_ = -1;
  std::unique_ptr<detail::AnyStream> stream_;
};

}  // namespace bellhop
