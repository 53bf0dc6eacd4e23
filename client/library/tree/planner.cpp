#include "library/tree/planner.hpp"

#include "library/fs/pager.hpp"
#include "library/tree/gitignore.hpp"
#include "library/tree/hard_links.hpp"
#include "os/content_hash.hpp"
#include "os/directory.hpp"
#include "os/text_file.hpp"

#include <fmt/format.h>

#include <climits>
#include <set>

namespace bellhop::tree {
namespace {

using methods::ListEntry;

/// The globs come last, so that no `!` in a file undoes one.
PathPatterns read_excludes(const detail::TransferValues& options) {
  PathPatterns patterns;
  for (const std::string& file : options.exclude_files)
    add_gitignore(patterns, read_text_file(file));
  for (const std::string& glob : options.excludes) patterns.add_glob(glob);
  return patterns;
}

/// The path below the top of an entry in `directory`. Throws if that is too long to use.
std::string path_in(const Item& directory, const std::string& directory_path,
                    const ListEntry& entry) {
  std::string path = join_path(directory_path, entry.name);
  const std::string& top = directory.root->source;
  if (top.size() + path.size() + 1 < PATH_MAX) return path;
  throw Error(Errc::too_large,
              fmt::format("{} is too deep: a path in it is over {} bytes", top, PATH_MAX - 1));
}

bool is_directory(const Item* item) { return item->type == FileType::dir; }

class Planner {
 public:
  explicit Planner(TransferContext& context)
      : context_(context),
        manifest_(context.manifest()),
        rules_(context.rules()),
        excludes_(read_excludes(context.options())) {}

  Plan run(const Placement& placement) {
    context_.tasks().run(placement.sources.size(), listings_at_once,
                         [&](std::size_t index) { return add_top(placement.sources[index]); });
    context_.tasks().run_queue([this] { return !to_list_.empty(); }, listings_at_once,
                               [this] { return list_batch(take_batch()); });
    hard_links_.choose_first_names();
    if (context_.options().checksum) compare_contents();
    hard_links_.drop_existing_links();
    return sort_items();
  }

 private:
  /// What the source has in one directory, sorted by name.
  struct Contents {
    Items items;
    std::vector<std::string> skipped;
  };

  asio::awaitable<void> add_top(const Placement::Source& source) {
    const Root& root = source.root;
    if (!root.merges) take_name(root, root.name);
    Item& top = add(root, nullptr, source.entry);
    if (is_directory(&top)) to_list_.push_back(&top);
    if (!rules_.lists_destination()) co_return;
    const FileTree::Found old = co_await context_.destination().look_up(root.destination, false);
    if (old.entry) compare(top, *old.entry);
    if (context_.options().sha256) top.action = Action::copy;  // Or the hash would go unchecked.
    context_.note_progress();
  }

  /// Makes sure that no source's copy replaces another's.
  void take_name(const Root& root, const std::string& name) {
    if (context_.operands().sources.size() == 1) return;
    const auto [taken, is_new] = names_in_destination_.try_emplace(name, &root);
    if (is_new) return;
    throw Error(Errc::already_exists, fmt::format("both {} and {} would be copied to the name {}",
                                                  taken->second->source, root.source, name));
  }

  Item& add(const Root& root, Item* parent, ListEntry entry) {
    const std::uint8_t denied_bits = rules_.bits_denied_by_acl(entry);
    const methods::Refusals dropped = rules_.filter(entry);
    Item& item = manifest_.add(root, parent, std::move(entry));
    item.denied_mode_bits = denied_bits;
    manifest_.note_not_kept(item, dropped);
    hard_links_.note_source(item);
    return item;
  }

  /// Leaves some for the other tasks, so that the two sides are busy at once.
  Items take_batch() {
    const std::size_t size =
        std::clamp<std::size_t>(to_list_.size() / listings_at_once, 1, methods::max_listed_paths);
    Items batch;
    for (; batch.size() < size; to_list_.pop_front()) batch.push_back(to_list_.front());
    return batch;
  }

  asio::awaitable<void> list_batch(Items batch) {
    Items in_guest;
    std::ranges::copy_if(batch, std::back_inserter(in_guest), [this](const Item* directory) {
      return context_.is_pull() ? directory->action != Action::remove
                                : directory->old_mode.has_value();
    });
    std::span<Item* const> unlisted = in_guest;
    for (Item* directory : batch) {
      if (!unlisted.empty() && unlisted.front() == directory) {
        co_await context_.guest().fetch_first_pages(unlisted);
        unlisted = unlisted.subspan(1);
      }
      Contents contents;
      co_await list(*directory, contents);
      // Only now is it known which of these the destination has.
      std::ranges::copy_if(contents.items, std::back_inserter(to_list_), is_directory);
    }
  }

  asio::awaitable<void> list(Item& directory, Contents& contents) {
    try {
      if (directory.action != Action::remove) co_await list_source(directory, contents);
    } catch (const Error& error) {
      if (!context_.is_unreadable(error)) throw;
      manifest_.give_up(directory, error);
      context_.guest().forget_first_page(directory);
      co_return;
    }
    try {
      if (directory.old_mode) co_await list_destination(directory, contents);
    } catch (const Error& error) {
      if (error.errno_name() != "EACCES") throw;
      // What cannot be listed gets everything. One that is to be removed may still be empty.
      if (context_.options().delete_extra && directory.action != Action::remove) {
        manifest_.skip(directory.destination_path(), SkipReason::not_removed, error.message());
      }
    }
  }

  asio::awaitable<void> list_source(Item& directory, Contents& contents) {
    const std::string directory_path = directory.path();
    const FileTree::OnPage on_page = [&](FileTree::Page page, bool is_last) {
      for (ListEntry& entry : page) {
        if (skips(directory, path_in(directory, directory_path, entry), entry)) {
          contents.skipped.push_back(std::move(entry.name).str());
          continue;
        }
        if (directory.is_merged_top()) {
          take_name(*directory.root, entry.name.str());
        }
        contents.items.push_back(&add(*directory.root, &directory, std::move(entry)));
      }
      if (!is_last) manifest_.source_limit().charge(Pager::min_page_bytes);
      context_.note_progress();
    };
    co_await context_.source().list(directory, on_page);
  }

  /// Reports an entry of the source, if it is not to be copied.
  bool skips(const Item& directory, const std::string& path, const ListEntry& entry) {
    const Root& root = *directory.root;
    const bool can_be_made = context_.options().archive && entry.details && entry.details->special;
    if (excludes_.match(root.name, path, entry.type == FileType::dir)) {
      manifest_.skip(path_below(root.source, path), SkipReason::excluded);
    } else if (entry.type == FileType::other && !can_be_made) {
      manifest_.skip(path_below(root.source, path), SkipReason::special);
    } else if (entry.type == FileType::symlink && !entry.target) {
      manifest_.skip(path_below(root.source, path), SkipReason::unreadable,
                     "the link cannot be read");
    } else {
      return false;
    }
    return true;
  }

  asio::awaitable<void> list_destination(Item& directory, const Contents& contents) {
    ListingLimit& limit = manifest_.destination_limit();
    const FileTree::OnPage on_page = [&](FileTree::Page page, bool is_last) {
      for (ListEntry& old : page) {
        const std::string& name = old.name.str();
        const auto item = std::ranges::lower_bound(contents.items, name, {}, &Item::name);
        if (item != contents.items.end() && (*item)->name == name) {
          compare(**item, old);
        } else if (!std::ranges::binary_search(contents.skipped, name)) {
          limit.count_entry();
          if (context_.options().delete_extra) add_extra(directory, std::move(old));
        }
      }
      if (!is_last) limit.charge(Pager::min_page_bytes);
      context_.note_progress();
    };
    co_await context_.destination().list(directory, on_page);
  }

  void compare(Item& item, const ListEntry& old) {
    // No write in the guest replaces a special file, since that may be one such as /dev/null.
    const bool meets_special = item.type == FileType::file && old.type == FileType::other &&
                               (!context_.is_pull() || item.parent == nullptr);
    if ((item.type == FileType::dir) != (old.type == FileType::dir) || meets_special) {
      add_obstacle(item, old);
      return;
    }
    item.old_mode = old.mode;
    if (item.type == FileType::dir) context_.keep_old_mode(item);
    item.action = rules_.compare(item, old);
    if (old.details && old.details->inode) {
      manifest_.destination_limit().charge(old.details->inode->size());
    }
    hard_links_.note_old(item, old);
  }

  /// Only a deletion lets a directory replace something else, or be replaced.
  void add_obstacle(const Item& item, const ListEntry& old) {
    const bool may_delete = context_.options().delete_extra && item.parent != nullptr;
    if (const Item* obstacle = may_delete ? add_extra(*item.parent, old) : nullptr) {
      obstacles_.insert(obstacle);
    } else if (old.type == FileType::symlink && context_.is_pull()) {
      throw link_in_the_way(item);
    } else {
      throw other_type_in_the_way(item, old.type);
    }
  }

  /// Gives null if the entry is excluded. The directories above it then stay too.
  const Item* add_extra(Item& directory, ListEntry old) {
    const std::string path = path_in(directory, directory.path(), old);
    if (excludes_.match(directory.root->name, path, old.type == FileType::dir)) {
      if (directory.action == Action::remove) {
        directory.must_stay = true;
        directory.keep_parents();
      }
      return nullptr;
    }
    Item& extra = manifest_.add_extra(directory, std::move(old));
    if (is_directory(&extra)) to_list_.push_back(&extra);
    return &extra;
  }

  void compare_contents() {
    Items small;
    Items large;
    for (Item& item : manifest_.items()) {
      const bool seems_the_same =
          item.action == Action::none || item.action == Action::set_metadata;
      if (seems_the_same && item.size > 0) (is_small_file(item) ? small : large).push_back(&item);
    }
    const std::string key = ContentHash::make_key();
    const auto step = [&](Item& file) { return compare_hashes(file, key); };
    context_.for_each(small, small_steps_at_once, step);
    context_.for_each(large, streams_at_once, step);
  }

  asio::awaitable<void> compare_hashes(Item& file, const std::string& key) try {
    for (Extent part; part.end < file.size && file.action != Action::copy;) {
      part = {part.end, part.end + ContentHash::step_bytes};
      const std::string wanted = co_await context_.source().hash(file, part, key);
      const std::string found = co_await context_.destination().hash(file, part, key);
      if (wanted != found) file.action = Action::copy;
      context_.note_progress();
    }
  } catch (const Error& error) {
    if (!is_about_one_entry(error)) throw;
    file.action = Action::copy;  // If it is the source that cannot be read, the copy reports that.
  }

  Plan sort_items() {
    for (const Item& item : manifest_.items()) {
      const bool stays = item.action == Action::none || item.must_stay;
      if (!stays && item.parent != nullptr) item.parent->has_changes_inside = true;
    }
    Plan plan;
    for (Item& item : manifest_.items()) {
      if (item.action == Action::remove) {
        (is_obstacle(item) ? plan.obstacles : plan.extras).add(item);
      } else if (needs_nothing(item)) {
        manifest_.finish(item);
      } else if (item.type == FileType::dir) {
        plan.directories.add(item);
      } else if (item.action == Action::hard_link) {
        plan.hard_links.push_back(&item);
      } else if (item.type == FileType::file && item.action == Action::copy) {
        manifest_.expect_contents(item);
        (is_small_file(item) ? plan.small_files : plan.large_files).push_back(&item);
      } else {
        plan.others.push_back(&item);
      }
    }
    return plan;
  }

  bool needs_nothing(const Item& item) const {
    const bool has_one_source = context_.operands().sources.size() == 1;
    if (item.is_merged_top() && !(has_one_source && rules_.changes_merged_directory())) return true;
    return item.action == Action::none && !item.has_changes_inside;
  }

  bool is_obstacle(const Item& extra) const {
    const Item* top = &extra;
    while (top->parent->action == Action::remove) top = top->parent;
    if (!obstacles_.contains(top)) return false;
    if (!top->must_stay) return true;
    throw Error(Errc::io, fmt::format("{} is in the way of a file, but holds something excluded",
                                      top->destination_path()));
  }

  TransferContext& context_;
  Manifest& manifest_;
  const CopyRules& rules_;
  PathPatterns excludes_;
  HardLinks hard_links_;
  std::deque<Item*> to_list_;
  std::set<const Item*> obstacles_;
  std::map<std::string, const Root*> names_in_destination_;
};

}  // namespace

Plan make_plan(TransferContext& context, const Placement& placement) {
  return Planner(context).run(placement);
}

}  // namespace bellhop::tree
