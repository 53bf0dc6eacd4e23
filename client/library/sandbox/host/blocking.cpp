#include "library/sandbox/host/blocking.hpp"

#include "os/posix.hpp"
#include "os/thread.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <sys/eventfd.h>

#include <atomic>
#include <filesystem>

namespace bellhop::sandbox {
namespace {

/// The thread reports through an eventfd and never uses the caller's executor, so that executor's
/// context may be destroyed at any time.
class BlockingThread {
 public:
  BlockingThread(const asio::any_io_executor& executor, BlockingWork work)
      : event_(executor, checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd")),
        thread_(start_thread("a sandbox", [this, event = event_.native_handle(),
                                           work = std::move(work)] { run(work, event); })) {}
  BlockingThread(const BlockingThread&) = delete;
  BlockingThread& operator=(const BlockingThread&) = delete;
  ~BlockingThread() {
    stop_.request_stop();
    thread_.join();
  }

  /// Gives what the work threw, if anything.
  asio::awaitable<std::exception_ptr> wait() {
    while (!is_done_) {
      const asio::cancellation_state state = co_await asio::this_coro::cancellation_state;
      if (state.cancelled() != asio::cancellation_type::none) stop_.request_stop();
      co_await event_.async_wait(asio::posix::stream_descriptor::wait_read,
                                 asio::as_tuple(asio::use_awaitable));
    }
    co_return failure_;
  }

 private:
  void run(const BlockingWork& work, int event) {
    try {
      work(stop_.get_token());
    } catch (const std::filesystem::filesystem_error& error) {
      failure_ = std::make_exception_ptr(
          Error::from_errno(error.code().value(), "examine " + error.path1().native()));
    } catch (...) {
      failure_ = std::current_exception();
    }
    is_done_ = true;
    ::eventfd_write(event, 1);
  }

  asio::posix::stream_descriptor event_;
  std::stop_source stop_;
  std::exception_ptr failure_;
  std::atomic<bool> is_done_ = false;
  std::thread thread_;
};

}  // namespace

asio::awaitable<void> run_blocking(BlockingWork work) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  const bool used_to_throw = co_await asio::this_coro::throw_if_cancelled();
  BlockingThread thread(executor, std::move(work));
  co_await asio::this_coro::throw_if_cancelled(false);
  const std::exception_ptr failure = co_await thread.wait();
  co_await asio::this_coro::throw_if_cancelled(used_to_throw);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bellhop::sandbox
