#include "library/tree/guest_tree.hpp"

#include "library/fs/pager.hpp"
#include "library/needs_feature.hpp"
#include "library/reject.hpp"
#include "support/suspend.hpp"

#include <sys/stat.h>

#include <climits>

namespace bellhop::tree {
namespace {

/// Makes sure that an entry has the fields of its type, and no others.
void check_entry(methods::ListEntry& entry) {
  if (entry.target &&
      (entry.target->empty() || entry.target->str().find('\0') != std::string::npos)) {
    reject(Errc::bad_reply, "the agent listed a link whose target is empty or holds a NUL");
  }
  if (entry.type != FileType::symlink) entry.target.reset();
  if (entry.details && entry.type != FileType::other) entry.details->special.reset();
  if (entry.details && entry.type == FileType::dir) entry.details->inode.reset();
}

}  // namespace

GuestTree::GuestTree(Role role, methods::XattrSet xattrs, Agent agent,
                     const detail::FileValues& common, TaskPool& tasks)
    : role_(role),
      xattrs_(xattrs),
      agent_(std::move(agent)),
      user_(common.user),
      deadline_(common.deadline),
      tasks_(tasks),
      reconnector_(agent_, deadline_) {}

std::string GuestTree::path_of(const Item& item) const {
  if (role_ == Role::destination) return item.destination_path();
  return path_below(item.root->resolved_source, item.path());
}

template <class Params, class Result>
asio::awaitable<Result> GuestTree::call(const Method<Params, Result>& method, Params params) {
  params.user = user_;
  return retry([this, &method, params = std::move(params)] {
    return agent_.call(method, params, deadline_.next_call());
  });
}

asio::awaitable<void> GuestTree::check_agent() {
  return retry([this] {
    return require_feature(agent_, methods::copy_feature, "a push or a pull",
                           deadline_.next_call());
  });
}

asio::awaitable<FileTree::Found> GuestTree::look_up(std::string path, bool follow) {
  auto calling = call(methods::fs_stat, {.path = path, .follow = follow, .details = xattrs_});
  methods::StatResult result = co_await std::move(calling);
  Found found{std::nullopt,
              path.starts_with('/') ? path : result.absolute_path.value_or(path).str()};
  if (found.path.size() >= PATH_MAX)
    reject(Errc::bad_reply, "the agent gave a path that is too long");
  if (result.entry) {
    found.entry = methods::ListEntry{{std::move(*result.entry), ""}};
    if (result.details)
      found.entry->details = std::make_shared<methods::FileDetails>(*result.details);
    check_entry(*found.entry);
  }
  co_return found;
}

asio::awaitable<void> GuestTree::list(const Item& directory, const OnPage& on_page) {
  Pager pager(agent_, path_of(directory), user_, xattrs_);
  const auto next_page = [&] { return pager.next(deadline_.next_call()); };
  while (!pager.is_done()) {
    Page page;
    if (auto fetched = first_pages_.extract(&directory)) {
      page = pager.accept(std::move(fetched.mapped()));
    } else {
      page = co_await retry(next_page);
    }
    for (methods::ListEntry& entry : page) check_entry(entry);
    on_page(std::move(page), pager.is_done());
  }
}

asio::awaitable<void> GuestTree::fetch_first_pages(std::span<Item* const> directories) {
  if (directories.size() < 2 || first_pages_.contains(directories.front())) co_return;
  methods::ListParams params{path_of(*directories.front()), {}, {}, {}, xattrs_,
                             std::vector<Bytes>()};
  for (const Item* other : directories.subspan(1)) params.more_paths->emplace_back(path_of(*other));
  auto calling = call(methods::fs_list, std::move(params));
  try {
    methods::ListResult result = co_await std::move(calling);
    auto more = std::exchange(result.more_pages, {}).value_or(std::vector<methods::FirstPage>());
    first_pages_[directories.front()] = std::move(result);
    for (std::size_t at = 0; at < more.size() && at + 1 < directories.size(); ++at) {
      first_pages_[directories[at + 1]] = {
          {}, std::move(more[at].next), std::move(more[at].columns)};
    }
  } catch (const Error& error) {
    if (!is_about_one_entry(error)) throw;  // Otherwise `list` will meet it again.
  }
}

asio::awaitable<std::string> GuestTree::hash(const Item& file, Extent range,
                                             const std::string& key) {
  auto calling = call(methods::fs_hash, {.path = path_of(file),
                                         .hash_key = key,
                                         .offset = range.begin,
                                         .len = range.end - range.begin});
  methods::HashResult result = co_await std::move(calling);
  co_return std::move(result.hash);
}

asio::awaitable<void> GuestTree::check_readable(const Item& file) {
  return drop_result(call(methods::fs_read, {path_of(file), 0, 0, true}));
}

asio::awaitable<void> GuestTree::make_directories(std::string path) {
  return call(methods::fs_mkdir, {.path = std::move(path), .parents = true});
}

asio::awaitable<std::optional<std::uint32_t>> GuestTree::make_directory(const Item& directory) {
  const std::string path = path_of(directory);
  // It gets all its bits now, since after a reset it may seem to have been there before.
  auto making = call(methods::fs_mkdir, {.path = path, .mode = directory.mode | S_IRWXU});
  try {
    co_await std::move(making);
    co_return std::nullopt;
  } catch (const Error& error) {
    if (error.errc() != Errc::already_exists) throw;
  }
  auto looking = call(methods::fs_stat, {.path = path, .follow = false});
  const methods::StatResult old = co_await std::move(looking);
  if (old.entry && old.entry->type == FileType::dir) co_return old.entry->mode & 07777U;
  throw other_type_in_the_way(directory, old.entry ? old.entry->type : FileType::other);
}

asio::awaitable<void> GuestTree::make_symlink(const Item& link) {
  return call(methods::fs_symlink,
              {.path = path_of(link), .target = link.target.value(), .force = true});
}

asio::awaitable<void> GuestTree::make_hard_link(const Item& link) {
  return call(methods::fs_link, {.path = path_of(link), .target = path_of(*link.first_name)});
}

asio::awaitable<void> GuestTree::make_special_file(const Item& special) {
  return call(methods::fs_mknod,
              {.path = path_of(special), .special = special.details->special.value()});
}

asio::awaitable<methods::Refusals> GuestTree::set_metadata(const Item& item,
                                                           methods::SetParams change) {
  change.path = path_of(item);
  auto calling = call(methods::fs_set, std::move(change));
  methods::SetResult result = co_await std::move(calling);
  co_return std::move(result.not_kept).value_or(methods::Refusals());
}

asio::awaitable<void> GuestTree::remove(const Item& item) {
  auto calling = call(methods::fs_remove, {.path = path_of(item)});
  try {
    co_await std::move(calling);
  } catch (const Error& error) {
    if (error.errno_name() != "ENOENT") throw;
  }
}

}  // namespace bellhop::tree
