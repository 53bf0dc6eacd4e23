#include "library/fs/file_calls.hpp"
#include "library/fs/pager.hpp"
#include "library/reject.hpp"
#include "library/tree/local_tree.hpp"
#include "library/tree/transfer.hpp"
#include "os/atomic_file.hpp"
#include "os/file.hpp"
#include "os/overwrite.hpp"
#include "os/posix.hpp"
#include "os/xattrs.hpp"
#include "support/content_check.hpp"

#include <fcntl.h>

#include <tuple>

namespace bellhop::tree {
namespace {

constexpr std::uint64_t default_max_bytes = std::uint64_t{64} << 30U;
constexpr std::uint64_t default_max_entries = 1'000'000;

/// The guest must not get to plant a program that runs with the rights of whoever pulled it.
mode_t harmless(mode_t mode) { return mode & 01777U; }

/// Whether the guest cannot read one thing, as opposed to the transfer having failed.
bool is_unreadable(const Error& error) {
  const Errc code = error.errc();
  return error.delivery() == Delivery::answered &&
         (code == Errc::not_found || code == Errc::permission_denied || code == Errc::unsupported ||
          code == Errc::io);
}

class Pull final : public Transfer {
 public:
  Pull(Agent agent, std::string remote, std::string local, const TransferOptions& options)
      : Transfer(std::move(agent), std::move(remote), std::move(local), options) {}

 private:
  /// One file, from its first byte until it is in place.
  class IncomingFile {
   public:
    IncomingFile(Pull& pull, Item& file)
        : pull_(pull),
          file_(file),
          location_(pull.find_for_file(file)),
          check_(location_.path, std::nullopt, pull.sha256()) {
      try {
        new_file_.emplace(location_.directory(), location_.name, location_.path);
      } catch (const Error& error) {
        if (open_to_write_in_place(error)) begin_spool(new_file_, location_.path);
        if (!new_file_) throw;
      }
    }

    void add(std::string_view bytes) {
      pull_.manifest().advance(file_, bytes.size());
      check_.add(bytes);
      write_all(new_file_->file().get(), bytes, location_.path);
      pull_.note_progress();
    }

    void finish() {
      check_.finish();
      file_.mode = harmless(file_.mode);
      try {
        if (!in_place_) replace();
      } catch (const Error& error) {
        if (!open_to_write_in_place(error)) throw;
      }
      if (in_place_) write_in_place();
      pull_.manifest().finish(file_);
    }

   private:
    void replace() {
      if (const Fd old = open_old(O_RDONLY)) {
        // As with its owner, what this user may not set is not kept.
        std::ignore =
            copy_xattrs(old, new_file_->file(), XattrScope::for_new_contents, location_.path);
      }
      set_mode_and_time(new_file_->file(), file_, location_.path);
      new_file_->publish(location_.directory(), location_.name);
    }

    bool open_to_write_in_place(const Error& refusal) {
      if (!forbids_replacing(refusal)) return false;
      Fd old = open_old(O_WRONLY);
      if (!old ||
          may_be_planted(stat_of(*location_.parent, location_.path), stat_of(old, location_.path)))
        return false;
      in_place_ = std::move(old);
      return true;
    }

    void write_in_place() const {
      overwrite(in_place_, file_.copied, file_source(new_file_->file(), location_.path),
                location_.path);
      if (stat_of(in_place_, location_.path).st_uid == ::geteuid()) {
        set_mode_and_time(in_place_, file_, location_.path);
      }
    }

    /// Empty unless a regular file has the name.
    Fd open_old(int flags) const {
      const auto old = stat_at(location_.directory(), location_.name, location_.path);
      return old && S_ISREG(old->st_mode) ? location_.open(flags) : Fd();
    }

    Pull& pull_;
    Item& file_;
    LocalTree::Location location_;
    ContentCheck check_;
    std::optional<AtomicFile> new_file_;
    Fd in_place_;
  };

  FileEntry describe_source() override {
    const std::string& path = manifest().source();
    const auto entry = tasks().wait([&] { return agent().stat(path, for_call<StatOptions>()); });
    if (!entry) throw Error::from_errno(ENOENT, "open " + path).with_delivery(Delivery::answered);
    return *entry;
  }

  /// A link may be one that the guest left in an earlier pull, so it counts only with a slash.
  bool is_directory(const std::string& path) override {
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
  }

  asio::awaitable<void> count(Item& directory) override {
    Pager pager(agent(), manifest().source_of(directory), for_call<ReadOptions>().common().user);
    const std::function<asio::awaitable<void>()> step = [&] {
      return count_page(directory, pager);
    };
    try {
      while (!pager.is_done()) co_await tasks().retry_while_busy(step);
    } catch (const Error& error) {
      if (!is_unreadable(error)) throw;
      manifest().give_up(directory, error);
    }
  }

  asio::awaitable<void> count_page(const Item& directory, Pager& pager) {
    const std::vector<DirEntry> page = co_await pager.next(single_call(for_call<ReadOptions>()));
    for (const DirEntry& entry : page) {
      if (entry.target &&
          (entry.target->empty() || entry.target->str().find('\0') != std::string::npos)) {
        reject(Errc::bad_reply, "the agent listed a link whose target is empty or holds a NUL");
      }
      manifest().add(directory, entry.name.str(), entry);
    }
    if (!pager.is_done()) manifest().charge(Pager::min_page_bytes);
    note_progress();
  }

  asio::awaitable<void> make_directory(Item& directory) override {
    const LocalTree::Location location = find(directory);
    directory.mode = harmless(directory.mode);
    if (::mkdirat(location.directory(), location.name, directory.mode | S_IRWXU) == 0) co_return;
    if (errno != EEXIST) throw_errno("create", location.path);

    directory.was_there = true;
    const auto old = stat_at(location.directory(), location.name, location.path);
    if (old && S_ISLNK(old->st_mode)) refuse_link(location, directory);
    if (!old || !S_ISDIR(old->st_mode)) {
      throw Error::from_errno(ENOTDIR, "copy a directory to " + location.path);
    }
    directory.mode = directory.mode_over(old->st_mode);
    if ((old->st_mode & S_IRWXU) != S_IRWXU) {  // If this fails, so does what needs it.
      ::fchmodat(location.directory(), location.name, old->st_mode | S_IRWXU, AT_SYMLINK_NOFOLLOW);
    }
  }

  asio::awaitable<void> copy_file(Item& file) override {
    const std::string path = manifest().source_of(file);
    try {
      bool is_copied = false;
      if (file.size <= Manifest::small_bytes) is_copied = co_await copy_small(file, path);
      if (!is_copied) co_await copy_streaming(file, path);
    } catch (const Error& error) {
      if (!is_unreadable(error)) throw;
      manifest().give_up(file, error);
    }
  }

  /// Gives false if the file is not as it was listed.
  asio::awaitable<bool> copy_small(Item& file, const std::string& path) {
    const FilePart part = co_await agent().read_part(path, 0, file.size, for_call<ReadOptions>());
    if (!part.eof || part.bytes.size() != file.size) co_return false;
    IncomingFile incoming(*this, file);
    incoming.add(part.bytes);
    incoming.finish();
    co_return true;
  }

  asio::awaitable<void> copy_streaming(Item& file, const std::string& path) {
    Download download = co_await agent().download(path, for_call<DownloadOptions>());
    file.mode = download.entry().mode;
    file.mtime_ns = download.entry().mtime_ns;
    manifest().begin(file, download.size_unknown() ? 0 : download.entry().size);
    IncomingFile incoming(*this, file);
    while (const std::optional<std::string> bytes = co_await download.read()) incoming.add(*bytes);
    incoming.finish();
  }

  asio::awaitable<void> copy_link(Item& link) override {
    const LocalTree::Location location = find(link);
    publish_link(link.target, location.directory(), location.name, location.path);
    checked(::utimensat(location.directory(), location.name, modified_at(link.mtime_ns).data(),
                        AT_SYMLINK_NOFOLLOW),
            "set the time of", location.path);
    manifest().finish(link);
    co_return;
  }

  asio::awaitable<void> finish_directory(Item& directory) override {
    const LocalTree::Location location = find(directory);
    try {
      const Fd opened = location.open(O_RDONLY | O_DIRECTORY);
      if (!opened) throw_errno("open", location.path);
      set_mode_and_time(opened, directory, location.path);
    } catch (const Error& error) {
      if (!stays_as_it_is(directory, error)) throw;
    }
    manifest().finish(directory);
    co_return;
  }

  LocalTree::Location find(const Item& item) {
    if (!local_) local_.emplace(destination());
    return local_->find(item);
  }

  /// A file replaces whatever has its name. But whoever names /dev/null or /dev/stdout does not
  /// mean that, and a link may be one that the guest left in an earlier pull.
  LocalTree::Location find_for_file(const Item& file) {
    LocalTree::Location location = find(file);
    if (file.parent != nullptr) return location;
    const auto old = stat_at(location.directory(), location.name, location.path);
    const bool is_link = old && S_ISLNK(old->st_mode);
    if (is_link && goes_where_named()) refuse_link(location, file);
    if (old && !is_link) require_regular(*old, "write", location.path);
    return location;
  }

  [[noreturn]] void refuse_link(const LocalTree::Location& location, const Item& item) const {
    const bool is_named = item.parent == nullptr && goes_where_named();
    throw Error(Errc::permission_denied,
                fmt::format("{} is a link, and a pull writes through none{}", location.path,
                            is_named ? "; to copy into its directory, add a slash" : ""));
  }

  static void set_mode_and_time(const Fd& opened, const Item& item, std::string_view path) {
    checked(::futimens(opened.get(), modified_at(item.mtime_ns).data()), "set the time of", path);
    checked(::fchmod(opened.get(), item.mode), "set the mode of", path);
  }

  std::optional<LocalTree> local_;
};

}  // namespace

std::unique_ptr<Transfer> make_pull(Agent agent, std::string remote, std::string local,
                                    TransferOptions options) {
  options.max_bytes(options.values().max_bytes.value_or(default_max_bytes));
  options.max_entries(options.values().max_entries.value_or(default_max_entries));
  return std::make_unique<Pull>(std::move(agent), std::move(remote), std::move(local), options);
}

}  // namespace bellhop::tree
