#include "soak/workloads.hpp"

#include "harness/files.hpp"
#include "support/sha256.hpp"

#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/write.hpp>

#include <fstream>

namespace bellhop::test::soak {
namespace {

using namespace asio::experimental::awaitable_operators;

std::string digest(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

std::string_view bytes_in(const std::string& piece) { return piece; }
std::string_view bytes_in(const Chunk& piece) { return piece.bytes; }

/// Gives the first error rather than throw it, since `&&` would wrap two errors in one.
template <class Source>
asio::awaitable<std::exception_ptr> expect(Source& source, const std::string& payload) {
  Sha256 hash;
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

asio::awaitable<void> run_command(const Workspace& workspace) {
  const ExecResult result = co_await workspace.agent.exec(Command{"sha256sum"}, workspace.payload);
  CHECK(result.out.str() == digest(workspace.payload) + "  -\n");
}

asio::awaitable<void> run_process(const Workspace& workspace) {
  co_await bounce(co_await workspace.agent.spawn(Command{"cat"}.open_stdin()), workspace.payload);
}

asio::awaitable<void> run_job(const Workspace& workspace) {
  co_await bounce(co_await workspace.agent.start(Command{"cat"}.open_stdin().lossless()),
                  workspace.payload);
}

asio::awaitable<void> use_tunnel(const Workspace& workspace) {
  co_await bounce(co_await workspace.agent.forward(workspace.echo_server), workspace.payload);
}

asio::awaitable<void> write_and_read(const Workspace& workspace) {
  const std::string path = workspace.folder + "/file";
  co_await workspace.agent.write_file(path, workspace.payload);
  const std::string read = co_await workspace.agent.read_file(path);
  CHECK(digest(read) == digest(workspace.payload));
}

asio::awaitable<void> upload_and_download(const Workspace& workspace) {
  const std::string path = workspace.folder + "/file";
  Upload upload = co_await workspace.agent.upload(path);
  co_await upload.write(workspace.payload);
  co_await upload.finish();
  Download download = co_await workspace.agent.download(path);
  const std::exception_ptr error = co_await expect(download, workspace.payload);
  if (error) std::rethrow_exception(error);
}

asio::awaitable<void> push_and_pull(const Workspace& workspace) {
  const std::string tree = workspace.folder + "/tree";
  std::filesystem::create_directories(tree + "/inner");
  for (const std::size_t part : {3U, 10U, 100U, 1000U}) {
    std::ofstream(tree + "/inner/" + std::to_string(part))
        << workspace.payload.substr(0, workspace.payload.size() / part);
  }
  co_await workspace.agent.push(tree, workspace.folder + "/pushed");
  co_await workspace.agent.pull(workspace.folder + "/pushed", workspace.folder + "/pulled");
  CHECK(describe_tree(workspace.folder + "/pulled") == describe_tree(tree));
}

asio::awaitable<void> watch_and_scan(const Workspace& workspace) {
  FileWatch watch = co_await workspace.agent.watch(workspace.folder, WatchOptions().recursive());
  co_await workspace.agent.mkdir(workspace.folder + "/etc");
  const std::optional<FileEvent> event = co_await watch.read();
  CHECK(event.has_value());
  Scan scan = co_await workspace.agent.scan(ScanOptions().root(workspace.folder));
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

std::span<const Workload> workloads() {
  static constexpr std::array all{
      Workload{"exec", run_command},     Workload{"spawn", run_process},
      Workload{"job", run_job},          Workload{"tunnel", use_tunnel},
      Workload{"write", write_and_read}, Workload{"upload", upload_and_download},
      Workload{"tree", push_and_pull},   Workload{"scan", watch_and_scan},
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
