#pragma once

#include "fs/file_call_context.hpp"

#include <sys/stat.h>

#include <optional>
#include <string>

/// Decides which links a file call may follow, so that the workload cannot redirect a call that
/// runs as root. Each step can block.
namespace bellhop::agent::fs {

/// A symbolic link that another user made, or could have moved to where it is.
class UntrustedLink {
 public:
  /// Gives nothing if the link in `directory` may lead anywhere.
  static std::optional<UntrustedLink> check(const FileCallContext& context, const Fd& directory,
                                            const struct stat& link);

  /// Whether it may lead to `target`, which is `directory` or a name in it. A null target is a name
  /// that is free.
  bool may_lead_to(const FileCallContext& context, const Fd& directory,
                   const struct stat* target) const;

  /// Such as "a link of user 1000 to something that is not theirs".
  std::string describe() const;

  /// The user who chose where it leads, or 0 if it could be one of several.
  uid_t user() const { return user_; }

  /// Whether it is root's, and so was at most moved by that user.
  bool is_roots() const { return open_directory_.has_value(); }

 private:
  UntrustedLink(uid_t user, std::optional<struct stat> open_directory)
      : user_(user), open_directory_(open_directory) {}

  uid_t user_;

  /// For a link of root's: the nearest directory above it that another user can change.
  std::optional<struct stat> open_directory_;
};

/// Whether another user may have given `file` a name of their own choosing. The kernel prevents
/// that unless `fs.protected_hardlinks` is off.
bool may_be_hard_linked_by_others(const struct stat& file);

/// Throws if `file` may be such a hard link, and another user could have made its name in
/// `directory`.
void refuse_planted_hard_link(int directory, const struct stat& file, const std::string& path);

}  // namespace bellhop::agent::fs
