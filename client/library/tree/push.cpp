#include "library/tree/push.hpp"

#include "library/fs/resumable_upload.hpp"
#include "library/tree/piece_size.hpp"
#include "methods/file_entry.hpp"
#include "os/content_hash.hpp"
#include "os/extents.hpp"
#include "os/file.hpp"
#include "os/read_check.hpp"

#include <bellhop/limits.hpp>

namespace bellhop::tree {
namespace {

/// Sends one file of the host's.
class OutgoingFile {
 public:
  OutgoingFile(TransferContext& context, Item& file)
      : context_(context), guest_(context.guest()), file_(file), path_(file.source_path()) {}

  /// Gives what the guest could not keep.
  asio::awaitable<methods::Refusals> send(bool sets_mode_and_time) {
    std::optional<std::string> whole = open();
    methods::UploadParams params = make_params(sets_mode_and_time);
    auto sending = whole ? send_whole(std::move(params), std::move(*whole))
                         : send_in_pieces(std::move(params));
    methods::WriteResult result = co_await std::move(sending);
    co_return std::move(result.not_kept).value_or(methods::Refusals());
  }

  /// Gives the bytes of a file that one call can carry.
  std::optional<std::string> open() {
    source_ = context_.host().find(file_).open_regular_file();
    status_ = stat_of(source_, path_);
    const FileEntry entry = entry_of(status_);
    context_.rules().refresh(file_, entry);
    context_.manifest().begin(file_, entry.size);
    if (!is_small_file(file_) || context_.options().sha256) return std::nullopt;

    // One byte more than the file has, to see its end.
    ReadCheck check(source_, status_, 0, path_);
    std::string bytes = read_at(source_, 0, file_.size + 1, path_);
    if (bytes.size() > file_.size) return std::nullopt;
    check.check_whole(bytes);
    source_ = Fd();
    return bytes;
  }

 private:
  methods::UploadParams make_params(bool sets_mode_and_time) const {
    methods::SetParams metadata = context_.rules().metadata_of(file_);
    methods::UploadParams params{.path = guest_.path_of(file_),
                                 .user = guest_.user(),
                                 .sha256 = context_.options().sha256,
                                 .preserve = std::move(metadata.preserve)};
    if (file_.parent != nullptr || !file_.root->goes_where_named) params.force = true;
    if (sets_mode_and_time) {
      params.mode = metadata.mode;
      params.mtime_ns = metadata.mtime_ns;
    }
    return params;
  }

  asio::awaitable<methods::WriteResult> send_whole(methods::UploadParams params,
                                                   std::string bytes) {
    const methods::WriteParams request = as_write(params);
    const auto attempt = [&] {
      return guest_.agent().call(methods::fs_write, request,
                                 guest_.deadline().next_call().body(bytes));
    };
    methods::WriteResult result = co_await guest_.retry(attempt);
    context_.manifest().advance_to(file_, bytes.size());
    co_return result;
  }

  asio::awaitable<methods::WriteResult> send_in_pieces(methods::UploadParams params) {
    // A log may grow faster than it is sent, so it ends at the size that it had.
    if (file_.size > 0 && !is_pseudo(source_.get())) {
      params.size = size_ = file_.size;
      params.sparse = true;
    }
    ResumableUpload upload(guest_.agent(), std::move(params));
    const auto attempt = [&] { return send_rest(upload); };
    co_return co_await guest_.retry(attempt);
  }

  /// Sends what the guest does not have yet, and has it put the file in place.
  asio::awaitable<methods::WriteResult> send_rest(ResumableUpload& upload) {
    if (upload.furthest_offset() > 0 && !size_) {
      // A file of the kernel's is made anew for each read, so it can only start over.
      upload.start_over();
      context_.manifest().begin(file_, 0);
    }
    if (upload.furthest_offset() > 0 && !hash_) hash_ = hash_source(upload.hash_key());

    const auto on_progress = [this](const json::object&) { context_.tasks().note_activity(); };
    std::uint64_t offset =
        co_await upload.open(hash_, guest_.deadline().next_call().progress(on_progress));
    const bool had_arrived =
        std::exchange(bytes_sent_, 0) > ResumableUpload::max_bytes_in_flight || arrived_ > 0;
    if (offset == 0 && had_arrived) {
      arrived_ = 0;  // The agent has lost what it had, as in an update.
      context_.manifest().begin(file_, file_.size);
    }
    piece_size_.note_attempt(offset);
    if (offset > arrived_) {
      arrived_ = offset;
      context_.note_progress();
    }

    ReadCheck check(source_, status_, offset, path_);
    for (std::string bytes; !(bytes = read_piece(offset, check)).empty();) {
      const std::uint64_t start = std::exchange(offset, offset + bytes.size());
      if (context_.manifest().advance_to(file_, offset)) context_.note_progress();
      bytes_sent_ += bytes.size();
      co_await upload.write(start, std::exchange(bytes, {}));
    }
    if (offset < size_) throw FileChanged(Errc::io, "read " + path_ + ": it shrank meanwhile");
    check.finish([this] { context_.note_work(); });
    if (context_.manifest().advance_to(file_, offset)) context_.note_progress();
    co_return co_await upload.finish();
  }

  /// Moves `offset` past any hole, and gives the bytes that follow. At the end it gives none.
  std::string read_piece(std::uint64_t& offset, ReadCheck& check) {
    if (!size_) {
      data_ = {0, UINT64_MAX};
    } else if (offset < data_.begin || offset >= data_.end) {
      data_ = next_data(source_, {offset, *size_}, path_);
      check.add_hole(data_.begin - offset);
      offset = data_.begin;
    }
    const auto size = std::min<std::uint64_t>(data_.end - offset, piece_size_.bytes());
    std::string bytes = read_at(source_, offset, size, path_);
    check.add(bytes);
    return bytes;
  }

  std::string hash_source(const std::string& key) {
    ContentHash hash(key);
    for (std::uint64_t offset = 0; offset < *size_; offset += ContentHash::step_bytes) {
      hash.add_range(source_, {offset, std::min(*size_, offset + ContentHash::step_bytes)}, path_);
      context_.note_work();
    }
    return hash.digest(*size_);
  }

  TransferContext& context_;
  GuestTree& guest_;
  Item& file_;
  std::string path_;
  Fd source_;
  struct stat status_{};
  std::optional<std::uint64_t> size_;  // Unless the file has no true size.
  Extent data_;                        // The run of data that is being read.
  std::optional<std::string> hash_;    // Only after a reset.
  PieceSize piece_size_{limits::max_data_bytes};
  std::uint64_t bytes_sent_ = 0;  // In the last attempt.
  std::uint64_t arrived_ = 0;     // The most that the guest has said it has.
};

/// Whether the file that is there is another user's, which may be written but not given a mode.
bool is_another_users(const Error& error) {
  return error.errc() == Errc::permission_denied &&
         (error.field() == "mode" || error.field() == "mtime_ns");
}

}  // namespace

std::optional<std::string> read_small_file(TransferContext& context, Item& file) {
  return OutgoingFile(context, file).open();
}

asio::awaitable<void> push_file(TransferContext& context, Item& file) {
  Manifest& manifest = context.manifest();
  for (bool sets_mode_and_time = true;; sets_mode_and_time = false) {
    try {
      OutgoingFile outgoing(context, file);
      const methods::Refusals refusals = co_await outgoing.send(sets_mode_and_time);
      manifest.note_not_kept(file, refusals);
      co_return manifest.finish(file);
    } catch (const Error& error) {
      // With another hash, the file has changed between two parts of its upload.
      if (context.is_unreadable(error) || error.field() == "hash")
        co_return manifest.give_up(file, error);
      if (!sets_mode_and_time || !is_another_users(error)) throw;
      manifest.note_not_kept(file, {error.message()});
    }
  }
}

}  // namespace bellhop::tree
