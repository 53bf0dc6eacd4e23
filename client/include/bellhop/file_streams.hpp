#pragma once

#include <bellhop/client_stream.hpp>
#include <bellhop/error.hpp>
#include <bellhop/methods/fs.hpp>
#include <bellhop/typed_stream.hpp>

// Each of these must stay in place while an operation on it is pending, and takes one at a time.
// Dropping one ends its call, as `cancel` does. An empty one fails every operation with `closed`.
namespace bellhop {

/// Part of a file, from `Agent::read_part`.
struct FilePart {
  std::string bytes;
  std::uint64_t file_size = 0;
  bool eof = false;
};

/// A file that is being written to the guest in pieces. Nothing shows there before `finish`.
class Upload {
 public:
  Upload() noexcept;
  /// For the library's own use.
  explicit Upload(ClientStream stream) : stream_(std::move(stream)) {}

  asio::any_io_executor get_executor() const { return stream_.get_executor(); }

  /// If it fails or is cancelled, the upload is over, and the file is as it was.
  asio::awaitable<void> write(std::string bytes);

  /// Returns once the file is in place. If it fails or is cancelled, the file is either as it was
  /// or wholly new.
  asio::awaitable<void> finish();

  void cancel() noexcept { stream_.cancel(); }

  BELLHOP_TOKEN_OVERLOAD(write)
  BELLHOP_TOKEN_OVERLOAD(finish)

 private:
  ClientStream stream_;
};

/// A file that is being read from the guest in pieces.
class Download {
 public:
  Download() noexcept;
  /// For the library's own use.
  Download(ClientStream stream, const methods::DownloadParams& params);

  asio::any_io_executor get_executor() const { return stream_.get_executor(); }

  /// The file's entry, as it was when the file was opened.
  const FileEntry& entry() const { return start_; }

  /// Whether the entry's size means nothing, as under /proc.
  bool size_unknown() const { return start_.size_unknown.value_or(false); }

  /// The next bytes, or nothing once all have come. A file that turns out longer than its size is
  /// `bad_reply`, and one that shrinks or is overwritten is `io`. Cancelling it loses none.
  asio::awaitable<std::optional<std::string>> read();

  /// The offset in the file at which the bytes of the last `read` end. After the last of all, it is
  /// the end of the file, also if a hole comes before that.
  std::uint64_t position() const { return position_; }

  void cancel() noexcept { stream_.cancel(); }

  BELLHOP_TOKEN_OVERLOAD(read)

 private:
  [[noreturn]] void reject_reply(std::string message);

  ClientStream stream_;
  Bytes path_;
  methods::DownloadStart start_;
  bool has_holes_ = false;
  std::uint64_t position_ = 0;
  std::uint64_t end_ = 0;
};

/// The changes to a file, a directory or a tree in the guest. `read` gives the next `FileEvent`, or
/// nothing once the watched path is gone. An event's path comes from the guest, so do not join it
/// to a path on the host.
class FileWatch : public ClientMessageStream<void, FileEvent> {
 public:
  FileWatch() = default;
  /// For the library's own use.
  explicit FileWatch(ClientMessageStream stream) : ClientMessageStream(std::move(stream)) {}
};

}  // namespace bellhop
