#include "os/fd.hpp"
#include "os/posix.hpp"

#include <bellhop/transport.hpp>

#include <boost/asio/append.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <csignal>

namespace bellhop {
namespace {

using boost::system::error_code;

/// Blocks SIGPIPE in this thread while it lives. A pipe has no flag like a socket's MSG_NOSIGNAL.
class SigpipeBlock {
 public:
  SigpipeBlock() {
    ::sigemptyset(&sigpipe_);
    ::sigaddset(&sigpipe_, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &sigpipe_, &old_mask_);
  }
  SigpipeBlock(const SigpipeBlock&) = delete;
  SigpipeBlock& operator=(const SigpipeBlock&) = delete;

  ~SigpipeBlock() {
    if (::sigismember(&old_mask_, SIGPIPE) == 1) return;
    const timespec no_wait{};
    ::sigtimedwait(&sigpipe_, nullptr, &no_wait);  // Discards one that a write has raised.
    ::pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
  }

 private:
  sigset_t sigpipe_{};
  sigset_t old_mask_{};
};

/// A stream that reads one descriptor and writes another.
class DescriptorPair final : public detail::AnyStream {
 public:
  DescriptorPair(const asio::any_io_executor& executor, Fd input, Fd output)
      : input_(executor), output_(executor) {
    input_.assign(input.get());
    input.release();
    output_.assign(output.get());
    output.release();
    output_.non_blocking(true);
  }

  void read_some(asio::mutable_buffer buffer, Handler handler) override {
    input_.async_read_some(buffer, std::move(handler));
  }

  /// It does not use `async_write_some`, which would write later, with SIGPIPE unblocked.
  void write_some(std::span<const asio::const_buffer> buffers, Handler handler) override {
    error_code error;
    std::size_t count = 0;
    {
      const SigpipeBlock block;
      count = output_.write_some(buffers, error);
    }
    const asio::any_io_executor executor = handler.get_executor();
    if (error != asio::error::would_block) {
      asio::post(executor, asio::append(std::move(handler), error, count));
      return;
    }
    output_.async_wait(asio::posix::stream_descriptor::wait_write,
                       asio::bind_executor(executor, [this, buffers, handler](error_code) mutable {
                         write_some(buffers, std::move(handler));
                       }));
  }

  void close() override {
    input_.close();
    output_.close();
  }

  int descriptor() override { return input_.native_handle(); }

 private:
  asio::posix::stream_descriptor input_;
  asio::posix::stream_descriptor output_;
};

/// A child process that inherited the descriptor would keep the connection open.
void set_close_on_exec(int descriptor) {
  checked(::fcntl(descriptor, F_SETFD, FD_CLOEXEC), "use the transport's descriptor");
}

/// Nagle's algorithm would hold a small response back for 40 ms. On anything but a TCP socket this
/// fails, and changes nothing.
void set_no_delay(int descriptor) {
  const int on = 1;
  ::setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace

Transport Transport::from_descriptor(int descriptor) {
  Transport transport(descriptor, -1);
  set_close_on_exec(descriptor);
  set_no_delay(descriptor);

  int type = 0;
  socklen_t size = sizeof type;
  if (::getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) < 0) {
    transport.output_ =
        checked(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "use the transport's descriptor");
  } else if (type != SOCK_STREAM) {
    throw Error(Errc::unsupported, "the transport's socket is not a stream socket");
  }
  return transport;
}

Transport Transport::from_descriptors(int input, int output) {
  if (input == output) return from_descriptor(input);
  Transport transport(input, output);
  set_close_on_exec(input);
  set_close_on_exec(output);
  set_no_delay(output);
  return transport;
}

void Transport::adopt(std::unique_ptr<detail::AnyStream> stream) {
  stream_ = std::move(stream);
  set_no_delay(stream_->descriptor());
}

Transport::Transport(Transport&& other) noexcept
    : input_(std::exchange(other.input_, -1)),
      output_(std::exchange(other.output_, -1)),
      stream_(std::move(other.stream_)) {}

Transport& Transport::operator=(Transport&& other) noexcept {
  Transport old(std::move(other));
  std::swap(input_, old.input_);
  std::swap(output_, old.output_);
  std::swap(stream_, old.stream_);
  return *this;
}

Transport::~Transport() {
  const Fd input(input_);
  const Fd output(output_);
}

int Transport::input_descriptor() const { return stream_ ? stream_->descriptor() : input_; }

int Transport::release_socket() { return output_ < 0 ? std::exchange(input_, -1) : -1; }

std::unique_ptr<detail::AnyStream> Transport::release_stream(
    const asio::any_io_executor& executor) {
  if (stream_) return std::move(stream_);
  if (output_ < 0) throw Error(Errc::invalid_params, "the transport is empty");
  return std::make_unique<DescriptorPair>(executor, Fd(std::exchange(input_, -1)),
                                          Fd(std::exchange(output_, -1)));
}

}  // namespace bellhop
