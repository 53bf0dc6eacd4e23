#include "library/tree/task_pool.hpp"

#include "harness/check.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <functional>
#include <memory>
#include <vector>

namespace bellhop::test {
namespace {

/// Waits that the test ends by hand. Cancelling the first ends all the others on the spot, as
/// replies do that arrive together with a cancellation.
struct Crossing {
  asio::awaitable<void> wait() {
    const auto start = [this](auto handler) {
      auto slot = asio::get_associated_cancellation_slot(handler);
      auto resume = [kept = std::make_shared<decltype(handler)>(std::move(handler))] { (*kept)(); };
      if (is_first) {
        slot.assign([this, resume](asio::cancellation_type) {
          for (const auto& other : others) other();
          asio::post(executor, resume);
        });
      } else {
        others.emplace_back(resume);
      }
      is_first = false;
    };
    return asio::async_initiate<const asio::use_awaitable_t<>&, void()>(start, asio::use_awaitable);
  }

  asio::any_io_executor executor;
  bool is_first = true;
  std::vector<std::function<void()>> others;
};

// Where this is wrong, the sanitizers see a use after free.
TEST_CASE("tasks may end while they are being cancelled") {
  constexpr std::size_t width = 16;
  tree::TaskPool tasks(0ms);
  Crossing crossing;
  std::size_t ended = 0;
  const auto task = [&](std::size_t index) -> asio::awaitable<void> {
    if (index == width - 1) throw Error(Errc::io, "the last one fails");
    crossing.executor = co_await asio::this_coro::executor;
    co_await crossing.wait();
    ++ended;
  };
  CHECK(failure_of([&] { tasks.run(width, width, task); }).message() == "the last one fails");
  CHECK(ended == width - 1);
}

}  // namespace
}  // namespace bellhop::test
