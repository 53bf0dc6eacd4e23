#pragma once

#include "fs/file_call_context.hpp"

#include <sys/stat.h>

#include <optional>
#include <string>

/// Decides which links a file call may follow, so that the workload cannot redirect a call that
/// runs as root. These functions make blocking system calls, so call them on a worker thread.
namespace bellhop::agent::fs {

/// A symbolic link whose target another user may have chosen. There are two kinds:
///
/// - A link that the user owns. It is followed only to a target that this user owns.
/// - A link that root owns, below a directory that the user can change, so that the user could have
///   moved it there. It is followed only to a target that this user owns, or that is below the same
///   directory.
class UntrustedLink {
 public:
  /// Examines `link`, which is in `directory`. Returns nothing if the link is trusted.
  static std::optional<UntrustedLink> check(const FileCallContext& context, const Fd& directory,
                                            const struct stat& link);

  /// Whether the call may follow the link to `target`. `directory` holds the target, or is the
  /// target. `target` is null if it does not exist yet.
  bool may_lead_to(const FileCallContext& context, const Fd& directory,
                   const struct stat* target) const;

  /// The reason for a refusal, such as "a link of user 1000 to something that is not theirs".
  std::string describe() const;

  /// The user who owns the link or could have moved it. In a directory of root's that others may
  /// write to, such as /tmp, no single user is known, and this is 0.
  uid_t user() const { return user_; }

  /// Whether it is of the second kind.
  bool belongs_to_root() const { return changeable_directory_.has_value(); }

 private:
  UntrustedLink(uid_t user, std::optional<struct stat> changeable_directory)
      : user_(user), changeable_directory_(changeable_directory) {}

  uid_t user_;

  /// For the second kind: the nearest directory above it that another user can change.
  std::optional<struct stat> changeable_directory_;
};

/// Whether another user may have made a hard link to `file`. The kernel prevents
/// that unless `fs.protected_hardlinks` is off.
bool may_be_hard_linked_by_others(const struct stat& file);

/// Throws if `file` may be such a hard link, and another user could have created its entry in
/// `directory`.
void refuse_planted_hard_link(int directory, const struct stat& file, const std::string& path);

}  // namespace bellhop::agent::fs
