#include "fs/streams.hpp"

#include "fs/read.hpp"
#include "fs/watcher.hpp"
#include "fs/write.hpp"
#include "methods/fs.hpp"
#include "os/posix.hpp"
#include "runtime/heap.hpp"

#include <boost/asio/posix/stream_descriptor.hpp>

#include <fcntl.h>

namespace bellhop::agent::fs {
namespace {

// A large upload gets a wider window, and several pieces to each trip, so that its thread is seldom
// without work.
constexpr std::size_t large_upload = 4 << 20;
constexpr std::size_t more_window = 1536 << 10;
constexpr std::size_t max_batch = 1 << 20;
constexpr std::size_t max_pieces = 64;

asio::awaitable<void> send_file(FileCallContext& context, const methods::DownloadParams& params,
                                Stream& call, MemoryBudget& optional_buffers,
                                std::optional<Reader>& reader, std::uint64_t& sent) {
  // A small file is opened, read and closed in one trip to a thread.
  std::optional<methods::DownloadStart> start;
  MemoryBudget* for_pipes = call.can_write_piped() ? &optional_buffers : nullptr;
  const auto read = [&] {
    if (!reader) start = reader.emplace(context, params).start();
    Reader::Piece piece = reader->read(for_pipes);
    if (reader->is_done()) reader.reset();
    return piece;
  };
  do {
    Reader::Piece piece = co_await context.run(read);
    if (start) call.start(*std::exchange(start, std::nullopt));
    sent += piece.size();
    auto writing = piece.piped.owner ? call.write_piped("data", std::move(piece.piped))
                                     : call.write("data", std::move(piece.bytes));
    co_await std::move(writing);
  } while (reader);
}

asio::awaitable<void> receive_file(FileCallContext& context, const methods::UploadParams& params,
                                   Stream& call, MemoryReservation& more,
                                   std::optional<UploadWriter>& writer, std::uint64_t& received) {
  std::uint64_t written = 0;
  std::vector<std::string> pieces;
  const auto begin = [&] { writer.emplace(context, params); };
  const auto add = [&] {
    for (const std::string& piece : pieces) writer->add(piece);
  };
  const auto finish = [&] {
    add();
    writer->finish();
    writer.reset();
  };

  call.accept_input("data");
  co_await context.run(begin);
  while (std::optional<Chunk> chunk = co_await call.read()) {
    received += chunk->bytes.size();
    pieces.push_back(std::move(chunk->bytes));
    if (received >= large_upload && more.bytes() == 0 && more.try_grow(more_window + max_batch)) {
      call.widen_input(more_window);
    }
    const bool has_room = received - written < max_batch && pieces.size() < max_pieces;
    if (more.bytes() > 0 && has_room) continue;
    co_await context.run(add);
    pieces.clear();
    written = received;
  }
  co_await context.run(finish);
}

asio::awaitable<void> send_events(FileCallContext& context, const methods::WatchParams& params,
                                  Stream& call, std::optional<Watcher>& watcher) {
  const auto arm = [&] { watcher.emplace(context, params); };
  const auto advance = [&] { return watcher->advance(); };

  co_await context.run(arm);
  // A copy, which is closed first: closing the last one waits for the kernel to drop the watches.
  asio::posix::stream_descriptor events(co_await asio::this_coro::executor);
  events.assign(checked(::fcntl(watcher->fd(), F_DUPFD_CLOEXEC, 0), "watch", params.path));
  call.start(json::object());
  do {
    if (watcher->is_idle()) {
      co_await events.async_wait(asio::posix::stream_descriptor::wait_read, asio::use_awaitable);
    }
    std::string lines = co_await context.run(advance);
    co_await call.write("events", std::move(lines));
  } while (!watcher->has_ended());
}

}  // namespace

asio::awaitable<methods::DownloadResult> download(FileCallContext& context,
                                                  const methods::DownloadParams& params,
                                                  Stream& call, MemoryBudget& optional_buffers) {
  std::optional<Reader> reader;
  methods::DownloadResult result;
  co_await context.holding(
      reader, send_file(context, params, call, optional_buffers, reader, result.bytes_read));
  co_return result;
}

asio::awaitable<methods::WriteResult> upload(FileCallContext& context,
                                             const methods::UploadParams& params, Stream& call,
                                             MemoryBudget& optional_buffers) {
  MemoryReservation more(&optional_buffers);
  std::optional<UploadWriter> writer;
  methods::WriteResult result;
  co_await context.holding(writer,
                           receive_file(context, params, call, more, writer, result.bytes_written));
  if (more.bytes() > 0) trim_heap();
  co_return result;
}

asio::awaitable<void> watch(FileCallContext& context, const methods::WatchParams& params,
                            Stream& call) {
  std::optional<Watcher> watcher;
  co_await context.holding(watcher, send_events(context, params, call, watcher));
}

}  // namespace bellhop::agent::fs
