#include "exec/input_pipe.hpp"

#include "exec/terminal.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace bellhop::agent::exec {

InputPipe::InputPipe(const asio::any_io_executor& executor, Fd fd, bool is_terminal)
    : pipe_(executor, fd.get()), is_terminal_(is_terminal) {
  fd.release();
  pipe_.non_blocking(true);
}

asio::awaitable<void> InputPipe::write(std::string bytes) {
  std::size_t written = 0;
  co_await write_rest(bytes, written);
}

asio::awaitable<void> InputPipe::write_rest(std::string_view bytes, std::size_t& written) {
  while (pipe_.is_open() && written < bytes.size()) {
    boost::system::error_code error;
    written += pipe_.write_some(asio::buffer(bytes.substr(written)), error);
    if (!error) {
      last_ = bytes[written - 1];
    } else if (error == asio::error::would_block) {
      // After a cancellation, the next wait throws.
      co_await pipe_.async_wait(asio::posix::stream_descriptor::wait_write,
                                asio::as_tuple(asio::use_awaitable));
    } else {
      close();
    }
  }
}

asio::awaitable<void> InputPipe::end() {
  if (is_terminal_) {
    co_await write(end_of_file_keys(pipe_.native_handle(), last_));
  } else {
    close();
  }
}

void InputPipe::close() {
  if (pipe_.is_open()) pipe_.close();
}

}  // namespace bellhop::agent::exec
