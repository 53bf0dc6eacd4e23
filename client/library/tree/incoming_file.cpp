#include "library/tree/incoming_file.hpp"

#include "methods/file_metadata.hpp"
#include "os/content_hash.hpp"
#include "os/file.hpp"
#include "os/overwrite.hpp"
#include "os/posix.hpp"
#include "os/xattrs.hpp"

#include <fcntl.h>

#include <tuple>

namespace bellhop::tree {
namespace {

/// A file replaces whatever has its name. But whoever names /dev/null or /dev/stdout does not mean
/// that, and a link may be one that the guest left in an earlier pull.
HostTree::Location find_for_file(HostTree& host, const Item& file) {
  HostTree::Location location = host.find(file);
  if (file.parent != nullptr) return location;
  const auto old = stat_at(location.directory(), location.name.c_str(), location.path);
  const bool is_link = old && S_ISLNK(old->st_mode);
  if (is_link && file.root->goes_where_named) throw link_in_the_way(file);
  if (old && !is_link) require_regular(*old, "write", location.path);
  return location;
}

}  // namespace

IncomingFile::IncomingFile(HostTree& host, const CopyRules& rules, const Item& file,
                           const std::optional<std::string>& sha256)
    : rules_(rules),
      file_(file),
      location_(find_for_file(host, file)),
      check_(location_.path, std::nullopt, sha256) {
  try {
    new_file_.emplace(location_.directory(), location_.name, location_.path);
  } catch (const Error& error) {
    if (open_to_write_in_place(error)) begin_spool(new_file_, location_.path);
    if (!new_file_) throw;
  }
}

void IncomingFile::add(std::uint64_t offset, std::string_view bytes,
                       const std::function<void()>& on_step) {
  if (offset > size()) {
    has_holes_ = true;
    set_size(new_file_->file(), offset, location_.path);
  }
  while (size() < offset) {
    check_.add_zeros_up_to(offset);
    if (on_step) on_step();
  }
  check_.add(bytes);
  write_at(new_file_->file(), offset, bytes, location_.path);
}

std::string IncomingFile::hash(Extent range, const std::string& key) const {
  return hash_range(new_file_->file(), range, key, location_.path);
}

methods::Refusals IncomingFile::finish() {
  check_.finish();
  try {
    if (!in_place_) replace();
  } catch (const Error& error) {
    if (!open_to_write_in_place(error)) throw;
  }
  if (in_place_) write_in_place();
  return std::move(refusals_);
}

void IncomingFile::replace() {
  if (const Fd old = open_old(O_RDONLY)) {
    // As with its owner, what this user may not set is not kept.
    std::ignore = copy_xattrs(old, new_file_->file(), XattrScope::for_new_contents, location_.path);
  }
  set_metadata(new_file_->file());
  new_file_->publish(location_.directory(), location_.name);
}

bool IncomingFile::open_to_write_in_place(const Error& refusal) {
  if (!forbids_replacing(refusal)) return false;
  Fd old = open_old(O_WRONLY);
  if (!old) return false;
  const struct stat status = stat_of(old, location_.path);
  if (may_be_planted(stat_of(*location_.parent, location_.path), status)) return false;
  // Its other names may be outside the tree, and it is the guest that chose to write to this one.
  if (status.st_nlink > 1 && file_.parent != nullptr) return false;
  in_place_ = std::move(old);
  return true;
}

void IncomingFile::write_in_place() {
  overwrite(in_place_, size(), file_source(new_file_->file(), location_.path), location_.path);
  if (stat_of(in_place_, location_.path).st_uid == ::geteuid()) {
    set_metadata(in_place_);
  } else {
    refusals_ = {"set its metadata: it had to be written in place, and is another user's"};
  }
  if (has_holes_) refusals_.emplace_back(holes_filled_in_place);
}

void IncomingFile::set_metadata(const Fd& file) {
  methods::SetParams change = rules_.metadata_of(file_);
  if (change.preserve) refusals_ = preserve(file, *change.preserve, change.mode, location_.path);
  checked(::futimens(file.get(), modified_at(file_.mtime_ns).data()), "set the time of",
          location_.path);
  set_mode(file, change.mode.value(), location_.path);
}

Fd IncomingFile::open_old(int flags) const {
  const auto old = stat_at(location_.directory(), location_.name.c_str(), location_.path);
  return old && S_ISREG(old->st_mode) ? location_.open(flags) : Fd();
}

}  // namespace bellhop::tree
