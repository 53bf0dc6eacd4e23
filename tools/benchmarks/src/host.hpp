#pragma once

#include <bellhop/client.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>

namespace measure {

namespace asio = boost::asio;

/// A host program with one thread, and the default options.
class Host {
 public:
  asio::any_io_executor executor() { return loop_.get_executor(); }

  /// `Handle` is `Client` or `Agent`.
  template <class Handle>
  Handle connect(const bellhop::Address& address) {
    Handle handle(executor(), address);
    run(handle.connect());
    return handle;
  }

  void start(asio::awaitable<void> work) {
    ++running_;
    asio::co_spawn(loop_, std::move(work), [this](const std::exception_ptr& error) {
      if (error) std::rethrow_exception(error);
      if (--running_ == 0) loop_.stop();
    });
  }

  /// Returns once all that was started has ended.
  void finish() {
    loop_.restart();
    loop_.run();
  }

  void run(asio::awaitable<void> work) {
    start(std::move(work));
    finish();
  }

 private:
  asio::io_context loop_{1};
  int running_ = 0;
};

}  // namespace measure
