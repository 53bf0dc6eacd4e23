#pragma once

#include "fs/file_call_context.hpp"
#include "fs/link_trust.hpp"

#include <bellhop/error.hpp>

#include <sys/stat.h>

#include <optional>
#include <string>
#include <vector>

namespace bellhop::agent::fs {

/// The error for a link that a call may not follow.
struct RefusedLink : Error {
  RefusedLink(std::string message, const UntrustedLink& refused)
      : Error(Errc::permission_denied, std::move(message)), link(refused) {}

  UntrustedLink link;
};

/// A path that has been resolved to a name in an open directory. The root, and a path that ends in
/// `.` or `..`, resolve to the name `.`.
///
/// Each link on the way is checked, so that the workload cannot redirect a call: see
/// `UntrustedLink`.
class ResolvedPath {
 public:
  enum class Parents : std::uint8_t {
    required,
    made,            ///< And removed again, unless `keep` is called.
    may_be_missing,  ///< If some are missing, the directory is the last one that is there.
  };

  struct Options {
    Parents parents = Parents::required;
    bool follows_last = false;
    bool is_for_reading = false;
  };

  ResolvedPath(const FileCallContext& context, const std::string& path, Options way);

  int directory() const { return directory_.get(); }
  const std::string& name() const { return name_; }

  /// The file that had the name when the path was resolved, if any.
  const std::optional<struct stat>& existing() const { return existing_; }

  /// The same, or it throws that `action` failed. A `path` that ends in a slash means a directory.
  const struct stat& require_existing(std::string_view action, const std::string& path) const;

  /// For reading: opens what was found, unless the name has since passed to another user's file.
  Fd open_found(const FileCallContext& context, int flags, const std::string& path) const;

  /// Puts the name of `file` on the disk, and those of the directories made for it, or leaves
  /// `errno` set.
  bool sync(const Fd& file) const;

  void keep() { made_.clear(); }

 private:
  class Walk;

  /// Removes them, the last first, also after an exception from the constructor.
  struct MadeDirectories : std::vector<std::pair<Fd, std::string>> {
    MadeDirectories() = default;
    MadeDirectories(const MadeDirectories&) = delete;
    MadeDirectories& operator=(const MadeDirectories&) = delete;
    ~MadeDirectories();
  };

  MadeDirectories made_;
  Fd directory_;
  std::string name_;
  std::optional<struct stat> existing_;
  bool is_kernel_link_ = false;  // The name is a link in /proc, and `existing_` is its target.
};

/// As `FileCallContext::open`, for a call that changes nothing. With `O_NOFOLLOW | O_PATH`, a link
/// at the end is itself opened.
Fd open_judging_links(const FileCallContext& context, const std::string& path, int flags);

/// The same. A link of root's that was refused, such as /etc/os-release below a directory that a
/// group may write, is still followed to what the user who could have moved it may open. `O_PATH`
/// needs no right to the file, so such a descriptor is only for looking at it.
Fd open_to_read(const FileCallContext& context, const std::string& path, int flags);

/// Opens `path` as the user behind a refused link. Throws `refusal` if that user may not.
Fd open_as_user_behind(const RefusedLink& refusal, const FileCallContext& context,
                       const std::string& path, int flags);

/// Repeats a change that makes parent directories, if those vanish meanwhile. Another call that
/// made them removes them when it fails. Its pauses block for up to 255 ms in all.
void retry_if_parents_vanish(std::optional<bool> makes_parents,
                             const std::function<void()>& change);

}  // namespace bellhop::agent::fs
