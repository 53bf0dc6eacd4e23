#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace bellhop::agent::exec {

struct Account {
  std::string name;
  std::string home;
};

/// Reads /etc/passwd itself, since a static program cannot use NSS. An image may have no entry, or
/// no such file: then the name is the number (or "root") and the home is `/`.
Account find_account(uid_t uid);

/// From /etc/group, for the same reason.
std::optional<gid_t> find_group(std::string_view name);

}  // namespace bellhop::agent::exec
