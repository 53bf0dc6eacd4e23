#include "harness/folder.hpp"
#include "harness/loop.hpp"
#include "harness/sample_methods.hpp"

#include <bellhop/client.hpp>
#include <bellhop/server.hpp>

#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>

#include <future>
#include <latch>
#include <thread>

namespace bellhop::test {
namespace {

/// A server and a client's connection, each on a strand of one pool of threads.
struct Pooled {
  Pooled() { server.emplace(asio::make_strand(pool), methods.registry()).listen(Listener(path)); }
  Pooled(const Pooled&) = delete;
  Pooled& operator=(const Pooled&) = delete;
  ~Pooled() {
    client.close();
    server.reset();
    pool.join();
  }

  /// Runs `work(number)` on four more threads at once.
  template <class Work>
  static void on_threads(Work work) {
    std::array<std::future<void>, 4> threads;
    for (std::size_t i = 0; i < threads.size(); ++i) {
      threads.at(i) = std::async(std::launch::async, work, i);
    }
    for (auto& thread : threads) thread.get();
  }

  Folder folder;
  std::string path = folder / "a.sock";
  asio::thread_pool pool{3};
  SampleMethods methods;
  std::optional<Server> server;
  Client client{pool.get_executor(), path};
};

/// A caller's own loop, which the pool's threads wake.
struct CallerLoop : Loop {
  CallerLoop() = default;
  CallerLoop(const CallerLoop&) = delete;
  CallerLoop& operator=(const CallerLoop&) = delete;
  ~CallerLoop() { run_out(); }
};

asio::awaitable<std::thread::id> thread_after_ping(Client client) {
  co_await client.call("ping");
  co_return std::this_thread::get_id();
}

TEST_CASE_FIXTURE(Pooled, "calls from several threads each get their own answer") {
  on_threads([&](std::size_t thread) {
    const Client copy = client;
    for (int i = 0; i < 200; ++i) {
      const json::object sent = params("text", std::to_string(thread) + "/" + std::to_string(i));
      CHECK(copy.call("x.echo", sent, asio::use_future).get() == sent);
    }
  });
}

TEST_CASE_FIXTURE(Pooled, "a call resumes on its caller's executor") {
  on_threads([&](std::size_t) {
    CallerLoop own;
    for (int i = 0; i < 50; ++i) {
      CHECK(own.wait(thread_after_ping(client)) == std::this_thread::get_id());
    }
  });
}

TEST_CASE_FIXTURE(Pooled, "a cancel may cross its call's answer") {
  on_threads([&](std::size_t) {
    CallerLoop own;
    for (int i = 0; i < 200; ++i) {
      auto call = own.start(client.call("ping"));
      for (int turn = 0; turn < i % 20; ++turn) std::this_thread::yield();
      call.cancel();
      try {
        CHECK(call.get() == params("ready", true));
      } catch (const Error& error) {
        CHECK(error.name() == "cancelled");
      }
    }
    CHECK_NOTHROW(own.wait(client.call("ping")));
  });
}

TEST_CASE_FIXTURE(Pooled, "one thread may write a stream while another reads it") {
  const std::string sent = noise(2 << 20);
  CallerLoop reader;
  ClientStream stream = reader.wait(client.open("x.copy"));
  auto writing = std::async(std::launch::async, [&] {
    CallerLoop writer;
    for (std::size_t at = 0; at < sent.size(); at += 10'000) {
      writer.wait(stream.write("in", sent.substr(at, 10'000)));
    }
    stream.end();
  });
  std::string got;
  while (const auto chunk = reader.wait(stream.read())) got += chunk->bytes;
  writing.get();
  CHECK((got == sent));
}

TEST_CASE_FIXTURE(Pooled, "closing from one thread ends the calls of all") {
  std::latch calling(4);
  const std::jthread closer([&] {
    calling.wait();
    client.close();
  });
  on_threads([&](std::size_t) {
    calling.count_down();
    const Error error = failure_of([&] {
      for (;;) client.call("ping", asio::use_future).get();
    });
    CHECK(error.name() == "closed");
  });
}

}  // namespace
}  // namespace bellhop::test
