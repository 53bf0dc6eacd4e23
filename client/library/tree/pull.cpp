#include "library/tree/pull.hpp"

#include "library/fs/file_calls.hpp"
#include "library/open_as.hpp"
#include "library/tree/incoming_file.hpp"
#include "library/tree/piece_size.hpp"
#include "os/content_hash.hpp"

namespace bellhop::tree {
namespace {

/// Fetches one file of the guest's.
class FileFetch {
 public:
  FileFetch(TransferContext& context, Item& file)
      : context_(context), guest_(context.guest()), file_(file), path_(guest_.path_of(file)) {}

  asio::awaitable<void> run() {
    // Only a download tells whether this is still the file to which the other names are to lead.
    if (is_small_file(file_) && !file_.has_other_names) co_await fetch_whole();
    const auto attempt = [this] { return fetch_rest(); };
    while (!incoming_) {
      co_await guest_.retry(attempt);
      if (was_resumed_) co_await drop_if_changed();
    }
    context_.manifest().note_not_kept(file_, incoming_->finish());
    context_.manifest().finish(file_);
  }

 private:
  void begin_file() {
    incoming_.emplace(context_.host(), context_.rules(), file_, context_.options().sha256);
  }

  void add(std::uint64_t offset, std::string_view bytes) {
    if (!context_.manifest().advance_to(file_, offset + bytes.size())) return;
    incoming_->add(offset, bytes, [this] { context_.note_progress(); });
    context_.note_progress();
  }

  /// Takes the file in one call, unless it is not as it was listed.
  asio::awaitable<void> fetch_whole() {
    const auto attempt = [this] {
      return guest_.agent().read_part(path_, 0, file_.size, guest_.for_call<ReadOptions>());
    };
    const FilePart part = co_await guest_.retry(attempt);
    if (!part.eof || part.bytes.size() != file_.size) co_return;
    begin_file();
    add(0, part.bytes);
  }

  asio::awaitable<void> fetch_rest() {
    const std::uint64_t offset = incoming_ && has_true_size_ ? incoming_->size() : 0;
    window_.note_attempt(offset);
    const methods::DownloadParams params{path_, offset, guest_.user(), true};
    const CallOptions options = guest_.deadline().next_call().window(window_.bytes());
    auto opening =
        open_as<Download>(guest_.agent().open(methods::fs_download, params, options), params);
    Download download = co_await std::move(opening);
    context_.rules().refresh(file_, download.entry());
    has_true_size_ = !download.size_unknown();
    was_resumed_ = offset > 0;
    if (!was_resumed_) {
      context_.manifest().begin(file_, has_true_size_ ? download.entry().size : 0);
      begin_file();
    } else if (download.entry().size < offset) {
      incoming_.reset();  // It is another file by now.
      co_return;
    }

    while (const std::optional<std::string> bytes = co_await download.read()) {
      add(download.position() - bytes->size(), *bytes);
    }
    add(download.position(), "");
  }

  /// Each download gives one version of the file, but two may have given different ones.
  asio::awaitable<void> drop_if_changed() {
    const std::string key = ContentHash::make_key();
    for (Extent part; incoming_ && part.end < incoming_->size();) {
      part = {part.end, std::min(incoming_->size(), part.end + ContentHash::step_bytes)};
      const std::string wanted = co_await guest_.hash(file_, part, key);
      if (wanted != incoming_->hash(part, key)) incoming_.reset();
      context_.note_progress();
    }
  }

  TransferContext& context_;
  GuestTree& guest_;
  Item& file_;
  std::string path_;
  std::optional<IncomingFile> incoming_;
  PieceSize window_{download_window};
  bool has_true_size_ = true;
  bool was_resumed_ = false;
};

}  // namespace

asio::awaitable<void> pull_file(TransferContext& context, Item& file) try {
  FileFetch fetch(context, file);
  co_await fetch.run();
} catch (const Error& error) {
  if (!context.is_unreadable(error)) throw;
  context.manifest().give_up(file, error);
}

}  // namespace bellhop::tree
