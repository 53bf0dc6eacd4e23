#include "command/attach/loop_thread.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>

namespace bellhop::command {

void LoopThread::start(asio::awaitable<void> task) {
  asio::co_spawn(loop_, std::move(task),
                 asio::bind_cancellation_slot(cancel_.slot(), asio::detached));
  thread_ = std::thread([this] { loop_.run(); });
}

void LoopThread::stop() {
  if (!thread_.joinable()) return;
  asio::post(loop_, [this] { cancel_.emit(asio::cancellation_type::terminal); });
  thread_.join();
}

}  // namespace bellhop::command
