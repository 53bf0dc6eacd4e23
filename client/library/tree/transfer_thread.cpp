#include "library/tree/transfer.hpp"
#include "os/fd.hpp"
#include "os/posix.hpp"
#include "os/thread.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/this_coro.hpp>

#include <fcntl.h>
#include <sys/eventfd.h>

#include <mutex>
#include <thread>

namespace bellhop::tree {
namespace {

/// Runs a transfer on a thread of its own. The thread reports through an eventfd and never uses the
/// caller's executor, so that executor's context may be destroyed at any time.
class TransferThread {
 public:
  struct Update {
    std::optional<TransferProgress> progress;
    std::optional<TransferReport> report;
    std::exception_ptr failure;
  };

  TransferThread(const asio::any_io_executor& executor, std::unique_ptr<Transfer> transfer)
      : shared_(std::make_shared<Shared>()), event_(executor) {
    shared_->transfer = std::move(transfer);
    event_.assign(checked(::fcntl(shared_->event.get(), F_DUPFD_CLOEXEC, 0), "start a transfer"));
    thread_ = start_thread("a transfer", [shared = shared_] { shared->work(); });
  }
  TransferThread(const TransferThread&) = delete;
  TransferThread& operator=(const TransferThread&) = delete;

  /// A thread that is not done is not waited for, since it may need the caller's loop to run.
  ~TransferThread() {
    if (!thread_.joinable()) return;
    abort();
    thread_.detach();
  }

  void abort() { shared_->transfer->abort(); }

  /// Cancelling it aborts the transfer, and then the failure is still to come.
  asio::awaitable<Update> next() {
    const auto [error] = co_await event_.async_wait(asio::posix::stream_descriptor::wait_read,
                                                    asio::as_tuple(asio::use_awaitable));
    const asio::cancellation_state state = co_await asio::this_coro::cancellation_state;
    if (error || state.cancelled() != asio::cancellation_type::none) abort();
    Update update = shared_->take();
    if (update.report || update.failure) thread_.join();
    co_return update;
  }

 private:
  struct Shared {
    void work() {
      try {
        const auto on_progress = [this](const TransferProgress& now) {
          post(&Update::progress, now);
        };
        post(&Update::report, transfer->run(on_progress));
      } catch (...) {
        post(&Update::failure, std::current_exception());
      }
    }

    template <class Field, class Value>
    void post(Field Update::* field, Value value) {
      const std::scoped_lock lock(mutex);
      update.*field = std::move(value);
      ::eventfd_write(event.get(), 1);
    }

    Update take() {
      const std::scoped_lock lock(mutex);
      eventfd_t count = 0;
      ::eventfd_read(event.get(), &count);
      return std::exchange(update, {});
    }

    std::unique_ptr<Transfer> transfer;
    Fd event{checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "start a transfer")};
    std::mutex mutex;
    Update update;
  };

  std::shared_ptr<Shared> shared_;
  asio::posix::stream_descriptor event_;
  std::thread thread_;
};

/// A transfer that is cut short is awaited to its end, so that it writes nothing after its caller
/// resumes.
asio::awaitable<TransferReport> run_on_thread(std::function<std::unique_ptr<Transfer>()> make,
                                              TransferOptions::Progress progress) {
  const asio::any_io_executor executor = co_await asio::this_coro::executor;
  const bool used_to_throw = co_await asio::this_coro::throw_if_cancelled();
  TransferThread thread(executor, make());
  co_await asio::this_coro::throw_if_cancelled(false);
  TransferThread::Update update;
  std::exception_ptr from_callback;
  while (!update.report && !update.failure) {
    update = co_await thread.next();
    try {
      if (update.progress && progress && !from_callback) progress(*update.progress);
    } catch (...) {
      from_callback = std::current_exception();
      thread.abort();
    }
  }
  co_await asio::this_coro::throw_if_cancelled(used_to_throw);
  if (from_callback) std::rethrow_exception(from_callback);
  if (update.failure) std::rethrow_exception(update.failure);
  co_return std::move(*update.report);
}

}  // namespace
}  // namespace bellhop::tree

namespace bellhop {

asio::awaitable<TransferReport> Agent::push(const std::string& local, const Bytes& remote,
                                            const TransferOptions& options) const {
  return push(std::vector{local}, remote, options);
}

asio::awaitable<TransferReport> Agent::pull(const Bytes& remote, const std::string& local,
                                            const TransferOptions& options) const {
  return pull(std::vector{remote}, local, options);
}

asio::awaitable<TransferReport> Agent::push(const std::vector<std::string>& local,
                                            const Bytes& remote,
                                            const TransferOptions& options) const {
  const tree::Operands operands{local, remote.str()};
  return tree::run_on_thread(
      [*this, operands, options] {
        return std::make_unique<tree::Transfer>(tree::Direction::push, *this, operands, options);
      },
      options.values().progress);
}

asio::awaitable<TransferReport> Agent::pull(const std::vector<Bytes>& remote,
                                            const std::string& local,
                                            const TransferOptions& options) const {
  tree::Operands operands{{}, local};
  for (const Bytes& source : remote) operands.sources.push_back(source.str());
  return tree::run_on_thread(
      [*this, operands, options] {
        return std::make_unique<tree::Transfer>(tree::Direction::pull, *this, operands, options);
      },
      options.values().progress);
}

}  // namespace bellhop
