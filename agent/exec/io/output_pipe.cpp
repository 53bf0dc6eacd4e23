#include "exec/io/output_pipe.hpp"

#include "support/blank_string.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>

namespace bellhop::agent::exec {

using boost::system::error_code;

OutputPipe::OutputPipe(const asio::any_io_executor& executor, Fd fd) : pipe_(executor) {
  if (!fd) return;
  pipe_.assign(fd.get());
  fd.release();
  pipe_.non_blocking(true);
}

std::string OutputPipe::read(std::size_t maximum) {
  if (!left_) return std::exchange(readable_, false) ? read_some(maximum) : "";
  std::string bytes = read_some(std::min(*left_, maximum));
  left_ = bytes.empty() ? 0 : *left_ - bytes.size();
  return bytes;
}

std::string OutputPipe::read_some(std::size_t maximum) {
  if (!pipe_.is_open() || maximum == 0) return {};
  // A terminal may have more than it says, and only a read tells the end from a pause.
  const std::size_t waiting = bytes_waiting();
  std::string bytes = blank_string(std::min(waiting > 0 ? waiting : 256, maximum));
  error_code error;
  bytes.resize(pipe_.read_some(asio::buffer(bytes), error));
  if (error && error != asio::error::would_block) pipe_.close();
  return bytes;
}

std::size_t OutputPipe::bytes_waiting() {
  int count = 0;
  return ::ioctl(descriptor(), FIONREAD, &count) == 0 ? static_cast<std::size_t>(count) : 0;
}

void OutputPipe::widen(std::size_t bytes) {
  const int wanted = static_cast<int>(bytes);
  if (::fcntl(descriptor(), F_GETPIPE_SZ) < wanted) ::fcntl(descriptor(), F_SETPIPE_SZ, wanted);
}

void OutputPipe::when_readable(std::function<void()> notify) {
  if (!pipe_.is_open() || std::exchange(waiting_, true)) return;
  pipe_.async_wait(asio::posix::stream_descriptor::wait_read,
                   [self = shared_from_this(), notify = std::move(notify)](error_code) {
                     self->waiting_ = false;
                     self->readable_ = true;
                     if (self->discarding_) {
                       self->discard();
                     } else {
                       notify();
                     }
                   });
}

void OutputPipe::seal() {
  if (::isatty(pipe_.native_handle()) == 1) {
    // A terminal does not say how much it holds, so it is read until it is empty, or has given more
    // than it could have held.
    left_ = 1 << 20;
    return;
  }
  left_ = bytes_waiting();
}

void OutputPipe::discard() {
  discarding_ = true;
  read_some(chunk_bytes);
  when_readable(nullptr);
}

void OutputPipe::close() {
  if (pipe_.is_open()) pipe_.close();
}

}  // namespace bellhop::agent::exec
