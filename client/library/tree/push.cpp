#include "library/fs/file_calls.hpp"
#include "library/tree/local_tree.hpp"
#include "library/tree/transfer.hpp"
#include "methods/file_entry.hpp"
#include "methods/fs.hpp"
#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"
#include "os/read_check.hpp"

#include <bellhop/limits.hpp>

#include <fcntl.h>

#include <filesystem>

namespace bellhop::tree {
namespace {

/// The copy has another owner, so as with `cp -p`, a set-id bit stays only where it was root's.
mode_t mode_to_push(const FileEntry& file) {
  return file.mode & (01777U | (file.uid == 0 ? S_ISUID : 0U) | (file.gid == 0 ? S_ISGID : 0U));
}

class Push final : public Transfer {
 public:
  Push(Agent agent, std::string local, std::string remote, const TransferOptions& options)
      : Transfer(std::move(agent), std::move(local), std::move(remote), options) {}

 private:
  FileEntry describe_source() override {
    const std::string& path = manifest().source();
    const Fd top(checked(::open(path.c_str(), O_PATH | O_CLOEXEC), "open", path));
    FileEntry entry = entry_of(top, path);
    std::error_code unresolved;
    const std::filesystem::path real = std::filesystem::canonical(path, unresolved);
    local_.emplace(unresolved ? path : real.native());

    return entry;
  }

  bool is_directory(const std::string& path) override {
    const auto entry = tasks().wait([&] { return agent().stat(path, for_call<StatOptions>()); });
    return entry && entry->is_dir;
  }

  asio::awaitable<void> count(Item& directory) override {
    std::vector<DirEntry> entries;
    try {
      const LocalTree::Location location = local_->find(directory);
      DirectoryReader reader(location.open(O_RDONLY | O_DIRECTORY), location.path);
      while (const auto name = reader.next()) {
        // NOLINTNEXTLINE(*-stringview-data-usage): it ends in a NUL.
        if (auto entry = entry_at(reader.fd(), name->data(), join_path(location.path, *name))) {
          entries.push_back({std::move(*entry), *name});
        }
      }
    } catch (const Error& error) {
      manifest().give_up(directory, error);
    }
    for (const DirEntry& entry : entries) manifest().add(directory, entry.name.str(), entry);
    co_return;
  }

  asio::awaitable<void> make_directory(Item& directory) override {
    const std::string path = destination_of(directory);
    const auto options = for_call(MkdirOptions().mode((directory.mode & 0777U) | S_IRWXU));
    directory.was_there = co_await fails_with(Errc::already_exists, agent().mkdir(path, options));
    if (!directory.was_there) co_return;

    const auto old = co_await agent().stat(path, for_call(StatOptions().follow(false)));
    if (!old || !old->is_dir) throw Error::from_errno(ENOTDIR, "copy a directory to " + path);
    directory.mode = directory.mode_over(old->mode);
    if ((old->mode & S_IRWXU) == S_IRWXU) co_return;
    const auto opened = for_call(Attributes().mode(old->mode | S_IRWXU));
    co_await fails_with(Errc::permission_denied, agent().set_attributes(path, opened));
  }

  asio::awaitable<void> copy_file(Item& file) override {
    auto options = for_call<WriteOptions>();
    if (file.parent != nullptr || !goes_where_named()) options.force();
    if (sha256()) options.sha256(*sha256());
    try {
      co_return co_await copy_contents(file, options, true);
    } catch (const Error& error) {
      const bool is_anothers = error.errc() == Errc::permission_denied &&
                               (error.field() == "mode" || error.field() == "mtime_ns");
      if (!is_anothers) throw;
    }
    // As with cp, another user's file that may be written keeps its own mode.
    co_await copy_contents(file, options, false);
  }

  asio::awaitable<void> copy_contents(Item& file, WriteOptions options, bool sets_attributes) {
    Fd source;
    std::optional<ReadCheck> check;
    std::string bytes;
    bool is_small = false;
    try {
      open_source(file, source, check);
      // One byte more than a small file has, to see its end.
      const std::size_t small_size = std::min(file.size, Manifest::small_bytes);
      bytes = read_at(source, 0, small_size + 1, source_of(file));
      is_small = bytes.size() <= small_size;
      if (is_small) check->check_whole(bytes);
    } catch (const Error& error) {
      if (error.errc() == Errc::too_large) throw;
      manifest().give_up(file, error);
      co_return;
    }

    const std::string path = destination_of(file);
    if (sets_attributes) options.mode(file.mode).mtime_ns(file.mtime_ns);
    if (is_small) {
      const std::size_t size = bytes.size();
      source = Fd();
      co_await agent().write_file(path, std::move(bytes), options);
      manifest().advance(file, size);
      co_return manifest().finish(file);
    }

    Upload upload = co_await agent().upload(path, options);
    try {
      co_await send(file, source, *check, std::move(bytes), upload);
    } catch (const FileChanged& error) {
      co_return manifest().give_up(file, error);
    }
    manifest().finish(file);
  }

  asio::awaitable<void> copy_link(Item& link) override {
    const std::string path = destination_of(link);
    const auto options = for_call(SymlinkOptions().force());
    co_await agent().symlink(link.target, path, options);
    co_await agent().set_attributes(path, for_call(Attributes().mtime_ns(link.mtime_ns)));
    manifest().finish(link);
  }

  asio::awaitable<void> finish_directory(Item& directory) override {
    const auto sealed = for_call(Attributes().mode(directory.mode).mtime_ns(directory.mtime_ns));
    try {
      co_await agent().set_attributes(destination_of(directory), sealed);
    } catch (const Error& error) {
      if (!stays_as_it_is(directory, error)) throw;
    }
    manifest().finish(directory);
  }

  void open_source(Item& file, Fd& source, std::optional<ReadCheck>& check) {
    const LocalTree::Location location = local_->find(file);
    source = location.open(O_RDONLY);
    if (!source) throw_errno("open", location.path);
    const struct stat status = stat_of(source, location.path);
    const FileEntry entry = entry_of(status);
    if (entry.type != FileType::file) throw Error(Errc::io, location.path + " is no longer a file");
    file.mode = mode_to_push(entry);
    file.mtime_ns = entry.mtime_ns;
    manifest().begin(file, entry.size);
    check.emplace(source, status, 0, source_of(file));
  }

  asio::awaitable<void> send(Item& file, const Fd& source, ReadCheck& check, std::string bytes,
                             Upload& upload) {
    const std::string path = source_of(file);
    // A log may grow faster than it is sent, so it ends at the size that it had.
    const bool has_true_size = file.size > 0 && !is_pseudo(source.get());
    const std::uint64_t end = has_true_size ? file.size : UINT64_MAX;
    bytes.resize(std::min<std::uint64_t>(bytes.size(), end));

    while (!bytes.empty()) {
      check.add(bytes);
      manifest().advance(file, bytes.size());
      note_progress();
      co_await upload.write(std::move(bytes));
      bytes = read_at(source, file.copied,
                      std::min<std::uint64_t>(end - file.copied, limits::max_data_bytes), path);
    }
    if (has_true_size && file.copied < end) {
      throw FileChanged(Errc::io, "read " + path + ": it shrank meanwhile");
    }
    check.finish([this] { note_progress(); });
    note_progress();
    co_await upload.finish();
  }

  static asio::awaitable<bool> fails_with(Errc code, asio::awaitable<void> call) {
    try {
      co_await std::move(call);
    } catch (const Error& error) {
      if (error.errc() != code) throw;
      co_return true;
    }
    co_return false;
  }

  std::string source_of(const Item& item) { return manifest().source_of(item); }
  std::string destination_of(const Item& item) const {
    return join_path(destination(), item.path());
  }

  std::optional<LocalTree> local_;
};

}  // namespace

std::unique_ptr<Transfer> make_push(Agent agent, std::string local, std::string remote,
                                    const TransferOptions& options) {
  return std::make_unique<Push>(std::move(agent), std::move(local), std::move(remote), options);
}

}  // namespace bellhop::tree
