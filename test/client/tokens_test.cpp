#include "harness/commands.hpp"
#include "harness/scripted.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_future.hpp>
#include <boost/asio/write.hpp>

namespace bellhop::test {
namespace {

struct AllocationCounts {
  int total = 0;
  int live = 0;
};

template <class T>
struct CountingAllocator {
  using value_type = T;

  explicit CountingAllocator(AllocationCounts& into) : counts(&into) {}
  template <class Other>
  explicit(false) CountingAllocator(const CountingAllocator<Other>& other) : counts(other.counts) {}

  T* allocate(std::size_t count) {
    ++counts->total;
    ++counts->live;
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* memory, std::size_t count) {
    --counts->live;
    std::allocator<T>().deallocate(memory, count);
  }
  bool operator==(const CountingAllocator&) const = default;

  AllocationCounts* counts;
};

struct Tokens : Commands {
  /// Starts an operation with a plain callback, and gives its value.
  template <class T = void>
  T by_callback(const auto& start) {
    std::optional<std::conditional_t<std::is_void_v<T>, bool, T>> result;
    std::exception_ptr failure;
    start([&](const std::exception_ptr& error, auto... value) {
      failure = error;
      result.emplace(std::move(value)...);
    });
    CHECK_FALSE(result);
    loop.until([&] { return result.has_value(); });
    if (failure) std::rethrow_exception(failure);
    if constexpr (!std::is_void_v<T>) return std::move(result).value();
  }
};

TEST_CASE_FIXTURE(Tokens, "the typed calls and their handles take a callback") {
  CHECK(agent.get_executor() == loop.executor());
  by_callback([&](auto done) { agent.ping(done); });
  by_callback([&](auto done) { agent.write_file(home / "note", "text", done); });
  CHECK(by_callback<std::string>(
            [&](auto done) { agent.read_file(home / "note", ReadOptions(), done); }) == "text");
  CHECK(by_callback<TransferReport>([&](auto done) {
          agent.pull(home / "note", home / "copy", done);
        }).files == 1);
  CHECK(failure_of([&] {
          by_callback<ExecResult>([&](auto done) { agent.exec(Command{"true"}.cwd(""), done); });
        }).field() == "cwd");

  auto cat =
      by_callback<Process>([&](auto done) { agent.spawn(Command{"cat"}.open_stdin(), done); });
  CHECK(cat.get_executor() == loop.executor());
  by_callback([&](auto done) { cat.write("hi", done); });
  CHECK(by_callback<std::optional<Chunk>>([&](auto done) { cat.read(done); }).value().bytes ==
        "hi");
  by_callback([&](auto done) { cat.signal("KILL", done); });
  CHECK(by_callback<Outcome>([&](auto done) { cat.wait(done); }).signal == "SIGKILL");

  auto job = by_callback<Job>([&](auto done) { agent.start(Command{"true"}, "job", done); });
  CHECK(by_callback<Outcome>([&](auto done) { job.wait(done); }).ok());

  auto upload = by_callback<Upload>([&](auto done) { agent.upload(home / "note", done); });
  by_callback([&](auto done) { upload.write("new", done); });
  by_callback([&](auto done) { upload.finish(done); });
  auto download = by_callback<Download>([&](auto done) { agent.download(home / "note", done); });
  CHECK(by_callback<std::optional<std::string>>([&](auto done) { download.read(done); }) == "new");
}

TEST_CASE_FIXTURE(Tokens, "as_tuple and redirect_error give errors without throwing") {
  const auto [failure, text] =
      loop.wait(agent.read_file(home / "none", asio::as_tuple(asio::use_awaitable)));
  CHECK(Error::from(failure).name() == "not_found");

  boost::system::error_code code;
  loop.wait(agent.read_file(home / "none", asio::redirect_error(asio::use_awaitable, code)));
  CHECK(code == Errc::not_found);
  loop.wait(agent.call("ping", asio::redirect_error(asio::use_awaitable, code)));
  CHECK_FALSE(code);
}

TEST_CASE_FIXTURE(Tokens, "a future and a deferred operation work") {
  std::future<ExecResult> future = agent.exec(Command{"echo", "hi"}, asio::use_future);
  poll_until([&] {
    loop.settle();
    return future.wait_for(0s) == std::future_status::ready;
  });
  CHECK(future.get().out == "hi\n");

  auto later = agent.mkdir(home / "made", asio::deferred);
  CHECK_FALSE(loop.wait(agent.stat(home / "made")));
  loop.wait(std::move(later)(asio::use_awaitable));
  CHECK(loop.wait(agent.stat(home / "made")));
}

TEST_CASE_FIXTURE(Tokens, "a deferred call can be started more than once") {
  auto append = agent.call("fs.write", params("path", home / "log", "append", true),
                           CallOptions().body("x"), asio::deferred);
  for (int time = 0; time < 2; ++time) loop.wait(append(asio::use_awaitable));
  CHECK(home.read("log") == "xx");
}

TEST_CASE_FIXTURE(Tokens, "a handler's allocator is used, and its memory is free when it runs") {
  AllocationCounts counts;
  std::optional<int> live_in_handler;
  auto handler = asio::bind_allocator(CountingAllocator<char>(counts), [&](auto&&... /*results*/) {
    live_in_handler = counts.live;
  });
  SUBCASE("a call by name") { agent.call("ping", handler); }
  SUBCASE("a typed call") { agent.list("/", handler); }
  loop.until([&] { return live_in_handler.has_value(); });
  CHECK(counts.total > 0);
  CHECK(live_in_handler == 0);
}

TEST_CASE_FIXTURE(Tokens, "a callback runs on its own executor, and can be cancelled") {
  const auto strand = asio::make_strand(loop.executor());
  asio::cancellation_signal cancel;
  std::exception_ptr failure;
  const auto done = [&](const std::exception_ptr& error, const ExecResult& /*result*/) {
    CHECK(strand.running_in_this_thread());
    failure = error;
  };
  agent.exec(Command{"sleep", "600"},
             asio::bind_cancellation_slot(cancel.slot(), asio::bind_executor(strand, done)));
  SUBCASE("at once") {}
  SUBCASE("once it runs") {
    poll_until([&] { return loop.wait(agent.status()).counters.jobs == 1; });
  }
  asio::post(strand, [&] { cancel.emit(asio::cancellation_type::terminal); });
  loop.until([&] { return failure != nullptr; });
  CHECK(Error::from(failure).code() == boost::system::errc::operation_canceled);
  poll_until([&] { return loop.wait(agent.status()).counters.jobs == 0; });
}

TEST_CASE_FIXTURE(Tokens, "a tunnel works with Asio's algorithms") {
  ScriptedServer server(loop);
  Tunnel tunnel = loop.wait(agent.forward(server.path()));
  ScriptedPeer peer = server.accept();

  const std::string sent = noise(1 << 20);
  auto writing = loop.start(asio::async_write(tunnel, asio::buffer(sent), asio::use_awaitable));
  std::string arrived;
  while (arrived.size() < sent.size()) arrived += peer.read();
  CHECK(writing.get() == sent.size());
  CHECK((arrived == sent));

  std::string start(3, '\0');
  boost::system::error_code code;
  auto into_code = asio::redirect_error(asio::use_awaitable, code);
  auto reading = loop.start(tunnel.async_read_some(asio::buffer(start), into_code));
  reading.cancel();
  CHECK(reading.get() == 0);
  CHECK(code == asio::error::operation_aborted);

  asio::cancellation_signal signal;
  code.clear();
  tunnel.async_read_some(asio::buffer(start),
                         asio::bind_cancellation_slot(
                             signal.slot(), [&](auto error, auto /*count*/) { code = error; }));
  loop.inside([&] { signal.emit(asio::cancellation_type::partial); });
  loop.until([&] { return code == asio::error::operation_aborted; });

  peer.write("one two");
  peer.close();
  loop.wait(asio::async_read(tunnel, asio::buffer(start), asio::use_awaitable));
  std::string rest;
  loop.wait(asio::async_read(tunnel, asio::dynamic_buffer(rest), into_code));
  CHECK(start + "|" + rest == "one| two");
  CHECK(code == asio::error::eof);
}

TEST_CASE_FIXTURE(Tokens, "an agent is reached through a socket that is already connected") {
  ScriptedPeer::Socket connected(loop.executor());
  connected.connect(socket);
  const Agent own = loop.wait(connect(Transport(std::move(connected))));
  CHECK(loop.wait(own.exec(Command{"echo", "hi"})).out == "hi\n");
}

}  // namespace

}  // namespace bellhop::test
