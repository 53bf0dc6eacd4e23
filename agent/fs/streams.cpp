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

asio::awaitable<void> send_piece(Stream& call, Reader::Piece piece) {
  if (piece.piped.owner) return call.write_piped("data", std::move(piece.piped));
  if (!piece.offset || piece.bytes.empty()) return call.write("data", std::move(piece.bytes));
  return call.write_at("data", std::move(piece.bytes), *piece.offset);
}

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
    auto writing = send_piece(call, std::move(piece));
    co_await std::move(writing);
  } while (reader);
}

/// Serves one call of `fs.upload`.
class Receiver {
 public:
  Receiver(FileCallContext& context, const methods::UploadParams& params, Stream& call,
           MemoryBudget& optional_buffers)
      : context_(context), params_(params), call_(call), more_(&optional_buffers) {}

  asio::awaitable<methods::WriteResult> run(PartialUploads& uploads) {
    call_.accept_input("data");
    claim_ = uploads.claim(params_);
    co_await context_.holding(claim_, receive_and_release(uploads));
    if (more_.bytes() > 0) trim_heap();
    co_return *result_;
  }

 private:
  using Ending = PartialUploads::Ending;

  asio::awaitable<void> receive_and_release(PartialUploads& uploads) {
    try {
      co_await receive();
    } catch (...) {
      uploads.release(*claim_, call_.has_lost_connection() ? Ending::interrupted : Ending::failed);
      throw;
    }
    // Its file is closed. It is kept in case the response is lost.
    uploads.release(*claim_, Ending::finished);
    claim_.reset();
  }

  asio::awaitable<void> receive() {
    std::optional<UploadWriter> writer;
    const auto begin = [&] { writer.emplace(context_, params_, *claim_); };
    const auto add = [&] { writer->add(pieces_); };
    const auto finish = [&] {
      add();
      if (pieces_.empty()) result_ = writer->finish();
    };

    co_await context_.run(begin);
    methods::UploadStart start;
    if (params_.upload_id) start.offset = writer->first_offset();
    call_.start(start);

    while (std::optional<Chunk> chunk = co_await call_.read()) {
      if (queue(std::move(*chunk))) continue;
      while (!pieces_.empty()) {
        co_await context_.run(add);
        if (!pieces_.empty()) call_.progress({});
      }
      queued_bytes_ = 0;
    }
    while (!result_) {
      co_await context_.run(finish);
      if (!result_) call_.progress({});
    }
  }

  /// Gives whether there is room to queue more before the pieces are written.
  bool queue(Chunk chunk) {
    received_bytes_ += chunk.bytes.size();
    queued_bytes_ += chunk.bytes.size();
    pieces_.push_back(std::move(chunk));
    if (received_bytes_ >= large_upload && more_.bytes() == 0 &&
        more_.try_grow(more_window + max_batch)) {
      call_.widen_input(more_window);
    }
    return more_.bytes() > 0 && queued_bytes_ < max_batch && pieces_.size() < max_pieces;
  }

  FileCallContext& context_;
  const methods::UploadParams& params_;
  Stream& call_;
  MemoryReservation more_;
  std::optional<PartialUploads::Claim> claim_;
  std::deque<Chunk> pieces_;
  std::uint64_t received_bytes_ = 0;
  std::size_t queued_bytes_ = 0;
  std::optional<methods::WriteResult> result_;
};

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
                                             MemoryBudget& optional_buffers,
                                             PartialUploads& uploads) {
  Receiver receiver(context, params, call, optional_buffers);
  co_return co_await receiver.run(uploads);
}

asio::awaitable<void> watch(FileCallContext& context, const methods::WatchParams& params,
                            Stream& call) {
  std::optional<Watcher> watcher;
  co_await context.holding(watcher, send_events(context, params, call, watcher));
}

}  // namespace bellhop::agent::fs
