#include "library/tree/host_tree.hpp"

#include "methods/file_entry.hpp"
#include "methods/file_metadata.hpp"
#include "os/atomic_file.hpp"
#include "os/content_hash.hpp"
#include "os/directory.hpp"
#include "os/file.hpp"
#include "os/posix.hpp"

#include <fcntl.h>
#include <linux/openat2.h>

#include <algorithm>
#include <filesystem>

namespace bellhop::tree {
namespace {

constexpr std::size_t host_page_size = 1000;

}  // namespace

Fd HostTree::Location::open(int flags) const {
  return Fd(
      ::openat(directory(), name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
}

Fd HostTree::Location::open_regular_file() const {
  Fd file = open(O_RDONLY);
  if (!file) throw_errno("open", path);
  if (!S_ISREG(stat_of(file, path).st_mode)) throw Error(Errc::io, path + " is no longer a file");
  return file;
}

const std::string& HostTree::top_of(const Item& item) const {
  return role_ == Role::source ? item.root->resolved_source : item.root->destination;
}

HostTree::Location HostTree::find(const Item& item) {
  if (item.parent == nullptr) return find_top(item);
  if (item.parent != last_directory_) {
    last_opened_ = open(*item.parent);
    last_directory_ = item.parent;
  }
  return {last_opened_, item.name, path_below(top_of(item), item.path())};
}

HostTree::Location HostTree::find_top(const Item& item) {
  const std::string& top = top_of(item);
  const auto [parent, name] = split_path(top);
  if (!base_ || parent != base_path_) {
    const int base =
        ::open(parent.empty() ? "." : parent.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
    base_ = std::make_shared<Fd>(checked(base, "open the directory of", top));
    base_path_ = parent;
  }
  return {base_, name.empty() ? "." : name, top};
}

std::shared_ptr<const Fd> HostTree::open(const Item& directory) {
  Location at = find_top(directory);
  Fd at_once = open_resolving(at.directory(), join_path(at.name, directory.path()),
                              O_PATH | O_DIRECTORY, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
  if (at_once) return std::make_shared<Fd>(std::move(at_once));

  // Name by name, to say which is at fault, and for a host that lacks `openat2`.
  std::vector<const Item*> line;
  for (const Item* item = &directory; item->parent != nullptr; item = item->parent) {
    line.push_back(item);
  }
  for (;; line.pop_back()) {
    Fd opened = at.open(O_PATH | O_DIRECTORY);
    if (!opened) throw_errno("open", at.path);
    auto below = std::make_shared<const Fd>(std::move(opened));
    if (line.empty()) return below;
    at = {std::move(below), line.back()->name, join_path(at.path, line.back()->name)};
  }
}

asio::awaitable<FileTree::Found> HostTree::look_up(std::string path, bool follow) {
  Found found{std::nullopt, path};
  const Fd file(::open(path.c_str(), O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW)));
  if (!file && errno != ENOENT && errno != ENOTDIR) throw_errno("open", path);
  if (!file) co_return found;

  found.entry = methods::ListEntry{{entry_of(file, path), ""}};
  if (found.entry->type != FileType::file && found.entry->type != FileType::dir) co_return found;
  std::error_code unresolved;
  const std::filesystem::path real = std::filesystem::canonical(path, unresolved);
  if (follow && !unresolved) found.path = real;
  if (auto named = EntryReader(AT_FDCWD, "", true, xattrs_).read(found.path)) {
    found.entry->details = std::move(named->details);
  }
  co_return found;
}

asio::awaitable<void> HostTree::list(const Item& directory, const OnPage& on_page) {
  const Location location = find(directory);
  DirectoryReader reader(location.open(O_RDONLY | O_DIRECTORY), location.path);
  std::vector<std::string> names;
  while (const auto name = reader.next()) names.emplace_back(*name);
  std::ranges::sort(names);

  EntryReader entries(reader.fd(), location.path, true, xattrs_);
  Page page;
  page.reserve(std::min(names.size(), host_page_size));
  for (std::string& name : names) {
    if (page.size() == host_page_size) on_page(std::exchange(page, {}), false);
    if (auto entry = entries.read(std::move(name))) {
      page.push_back(std::move(*entry));
    }
  }
  on_page(std::move(page), true);
  co_return;
}

asio::awaitable<std::string> HostTree::hash(const Item& file, Extent range,
                                            const std::string& key) {
  const Location location = find(file);
  co_return hash_range(location.open_regular_file(), range, key, location.path);
}

asio::awaitable<void> HostTree::check_readable(const Item& file) {
  find(file).open_regular_file();
  co_return;
}

asio::awaitable<void> HostTree::make_directories(std::string path) {
  bellhop::make_directories(path);
  co_return;
}

asio::awaitable<std::optional<std::uint32_t>> HostTree::make_directory(const Item& directory) {
  const Location location = find(directory);
  const char* name = location.name.c_str();
  if (::mkdirat(location.directory(), name, directory.mode | S_IRWXU) == 0) co_return std::nullopt;
  if (errno != EEXIST) throw_errno("create", location.path);

  const auto old = stat_at(location.directory(), name, location.path);
  if (old && S_ISLNK(old->st_mode)) throw link_in_the_way(directory);
  if (!old || !S_ISDIR(old->st_mode)) {
    throw other_type_in_the_way(directory, FileType::other);
  }
  co_return old->st_mode & 07777U;
}

asio::awaitable<void> HostTree::make_symlink(const Item& link) {
  const Location location = find(link);
  publish_link(link.target.value().str(), location.directory(), location.name, location.path);
  co_return;
}

asio::awaitable<void> HostTree::make_hard_link(const Item& link) {
  const Location first = find(*link.first_name);
  const Location location = find(link);
  const auto create = [&](const char* name) {
    return ::linkat(first.directory(), first.name.c_str(), location.directory(), name, 0);
  };
  publish_name(location.directory(), location.name, create,
               fmt::format("link {} to {}", location.path, first.path));
  co_return;
}

asio::awaitable<void> HostTree::make_special_file(const Item& special) {
  const Location location = find(special);
  publish_special_file(special.details->special.value(), location.directory(), location.name,
                       location.path);
  co_return;
}

asio::awaitable<methods::Refusals> HostTree::set_metadata(const Item& item,
                                                          methods::SetParams change) {
  const Location location = find(item);
  const char* name = location.name.c_str();
  const auto status = stat_at(location.directory(), name, location.path);
  const Fd file = open_for_metadata(location.directory(), name, status ? status->st_mode : 0);
  if (!file) throw_errno("open", location.path);
  co_return bellhop::set_metadata(file, location.directory(), name, change, location.path);
}

asio::awaitable<void> HostTree::remove(const Item& item) {
  const Location location = find(item);
  const int flags = item.type == FileType::dir ? AT_REMOVEDIR : 0;
  if (::unlinkat(location.directory(), location.name.c_str(), flags) < 0 && errno != ENOENT) {
    throw_errno("remove", location.path);
  }
  co_return;
}

Error link_in_the_way(const Item& item) {
  const bool is_named = item.parent == nullptr && item.root->goes_where_named;
  return {Errc::permission_denied,
          fmt::format("{} is a link, and a pull writes through none{}", item.destination_path(),
                      is_named ? "; to copy into its directory, add a slash" : "")};
}

}  // namespace bellhop::tree
