#include "exec/io/input_pipe.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace bellhop::agent::exec {

InputPipe::InputPipe(const asio::any_io_executor& executor, Fd fd, std::weak_ptr<Terminal> terminal)
    : pipe_(executor), terminal_(std::move(terminal)) {
  if (!fd) return;
  pipe_.assign(fd.get());
  fd.release();
  pipe_.non_blocking(true);
}

asio::awaitable<void> InputPipe::write(std::string bytes) {
  Progress progress;
  co_await write_rest(bytes, progress);
}

asio::awaitable<void> InputPipe::write_rest(std::string_view bytes, Progress& progress) {
  while (pipe_.is_open() && !progress.is_over && progress.written < bytes.size()) {
    if (const auto terminal = terminal_.lock()) terminal->resume_input();
    boost::system::error_code error;
    progress.written += pipe_.write_some(asio::buffer(bytes.substr(progress.written)), error);
    if (error == asio::error::would_block) {
      // After a cancellation, the next wait throws.
      co_await pipe_.async_wait(asio::posix::stream_descriptor::wait_write,
                                asio::as_tuple(asio::use_awaitable));
    } else if (error) {
      close();
    }
  }
}

void InputPipe::end() {
  if (const auto terminal = terminal_.lock()) {
    terminal->type_end_of_file();
  } else {
    close();
  }
}

void InputPipe::close() {
  if (pipe_.is_open()) pipe_.close();
}

}  // namespace bellhop::agent::exec
