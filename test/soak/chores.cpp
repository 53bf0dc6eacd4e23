#include "soak/chores.hpp"

#include "auth/sha256.hpp"
#include "harness/files.hpp"

#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/write.hpp>

#include <fstream>

namespace bellhop::test::soak {
namespace {

using namespace asio::experimental::awaitable_operators;

std::string digest(std::string_view bytes) {
  auth::Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

std::string_view bytes_in(const std::string& piece) { return piece; }
std::string_view bytes_in(const Chunk& piece) { return piece.bytes; }

/// Gives the first error rather than throw it, since `&&` would wrap two errors in one.
template <class Source>
asio::awaitable<std::exception_ptr> expect(Source& source, const std::string& payload) {
  auth::Sha256 hash;
  try {
    while (const auto piece = co_await source.read()) hash.add(bytes_in(*piece));
  } catch (const Error&) {
    co_return std::current_exception();
  }
  CHECK(hash.finish() == digest(payload));
  co_return nullptr;
}

asio::awaitable<void> feed(Process& process, const std::string& payload) {
  co_await process.write(payload);
  process.close_stdin();
}

asio::awaitable<void> feed(Job& job, const std::string& payload) {
  co_await job.write(payload);
  co_await job.close_stdin();
}

asio::awaitable<void> feed(Tunnel& tunnel, const std::string& payload) {
  co_await tunnel.write(payload);
  tunnel.end();
}

template <class Echo>
asio::awaitable<void> bounce(Echo echo, const std::string& payload) {
  const std::exception_ptr error = co_await (feed(echo, payload) && expect(echo, payload));
  if (error) std::rethrow_exception(error);
  co_await echo.wait();
}

asio::awaitable<void> run_command(const Errand& errand) {
  const ExecResult result = co_await errand.agent.exec(Command{"sha256sum"}, errand.payload);
  CHECK(result.out.str() == digest(errand.payload) + "  -\n");
}

asio::awaitable<void> run_process(const Errand& errand) {
  co_await bounce(co_await errand.agent.spawn(Command{"cat"}.open_stdin()), errand.payload);
}

asio::awaitable<void> run_job(const Errand& errand) {
  co_await bounce(co_await errand.agent.start(Command{"cat"}.open_stdin().lossless()),
                  errand.payload);
}

asio::awaitable<void> use_tunnel(const Errand& errand) {
  co_await bounce(co_await errand.agent.forward(errand.echo_server), errand.payload);
}

asio::awaitable<void> write_and_read(const Errand& errand) {
  const std::string path = errand.folder + "/file";
  co_await errand.agent.write_file(path, errand.payload);
  const std::string read = co_await errand.agent.read_file(path);
  CHECK(digest(read) == digest(errand.payload));
}

asio::awaitable<void> upload_and_download(const Errand& errand) {
  const std::string path = errand.folder + "/file";
  Upload upload = co_await errand.agent.upload(path);
  co_await upload.write(errand.payload);
  co_await upload.finish();
  Download download = co_await errand.agent.download(path);
  const std::exception_ptr error = co_await expect(download, errand.payload);
  if (error) std::rethrow_exception(error);
}

asio::awaitable<void> push_and_pull(const Errand& errand) {
  const std::string tree = errand.folder + "/tree";
  std::filesystem::create_directories(tree + "/inner");
  for (const std::size_t part : {3U, 10U, 100U, 1000U}) {
    std::ofstream(tree + "/inner/" + std::to_string(part))
        << errand.payload.substr(0, errand.payload.size() / part);
  }
  co_await errand.agent.push(tree, errand.folder + "/pushed");
  co_await errand.agent.pull(errand.folder + "/pushed", errand.folder + "/pulled");
  CHECK(describe_tree(errand.folder + "/pulled") == describe_tree(tree));
}

asio::awaitable<void> watch_and_scan(const Errand& errand) {
  FileWatch watch = co_await errand.agent.watch(errand.folder, WatchOptions().recursive());
  co_await errand.agent.mkdir(errand.folder + "/etc");
  const std::optional<FileEvent> event = co_await watch.read();
  CHECK(event.has_value());
  Scan scan = co_await errand.agent.scan(ScanOptions().root(errand.folder));
  while (co_await scan.read()) continue;
}

asio::awaitable<void> echo_all(asio::local::stream_protocol::socket socket) {
  std::string buffer(64 << 10, '\0');
  for (;;) {
    const std::size_t count =
        co_await socket.async_read_some(asio::buffer(buffer), asio::use_awaitable);
    co_await asio::async_write(socket, asio::buffer(buffer, count), asio::use_awaitable);
  }
}

}  // namespace

std::span<const Chore> chores() {
  static constexpr std::array all{
      Chore{"exec", run_command},     Chore{"spawn", run_process},
      Chore{"job", run_job},          Chore{"tunnel", use_tunnel},
      Chore{"write", write_and_read}, Chore{"upload", upload_and_download},
      Chore{"tree", push_and_pull},   Chore{"scan", watch_and_scan},
  };
  return all;
}

asio::awaitable<void> serve_echo(asio::local::stream_protocol::acceptor& acceptor) {
  for (;;) {
    auto socket = co_await acceptor.async_accept(asio::use_awaitable);
    asio::co_spawn(acceptor.get_executor(), echo_all(std::move(socket)), asio::detached);
  }
}

}  // namespace bellhop::test::soak
