#pragma once

#include "runtime/account.hpp"

#include <cstdint>

namespace bellhop::agent {

/// Gives this thread alone the rights of a user, and no others, for as long as it lives.
///
/// The effective ids change, since those for the file system alone would leave the thread root to
/// /proc/sys, quotas and a disk's reserve. The real and saved ids stay, so the user can neither
/// signal nor trace it.
class Impersonation {
 public:
  /// `name` is for the error.
  Impersonation(const Credentials& user, std::string_view name);
  Impersonation(const Impersonation&) = delete;
  Impersonation& operator=(const Impersonation&) = delete;
  ~Impersonation() { revert(); }

  /// As `fchown`, to a group that the user need not be in.
  static int set_group(int file, gid_t gid);

 private:
  void revert() const;

  Credentials own_;
  std::uint64_t own_capabilities_;
};

}  // namespace bellhop::agent
