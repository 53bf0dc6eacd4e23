#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

/// Users and groups, from /etc/passwd and /etc/group, since a static program cannot use NSS. An
/// image may have no entry, or no such file.
namespace bellhop::agent {

/// The ids that a command or a thread runs with.
struct Credentials {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
};

/// A user, with the name and home directory from /etc/passwd.
struct Account {
  std::string name;                             ///< Without an entry, the number, or "root".
  std::string home;                             ///< Without an entry, `/`.
  std::optional<Credentials> credentials = {};  ///< Nothing, to stay as the agent is.
};

/// The agent's own, or that of a `user` param: a name or a uid, perhaps with `:group`. A uid with
/// no entry gets the gid of the same number. Throws `not_found` for a name that has none.
Account find_account(const std::optional<std::string>& user);

/// Gives nothing if no account has this name.
std::optional<std::string> home_of(std::string_view name);

/// The ids that a file is to be given. One that is left out stays as it is.
struct Owner {
  std::optional<uid_t> uid;
  std::optional<gid_t> gid;
};

/// Reads an `owner` param as chown does: `USER`, `USER:GROUP`, `:GROUP`, or `USER:` for the user's
/// own group. Each is a name or a number.
Owner find_owner(const std::string& owner);

/// Finds a group by its number or its name.
std::optional<gid_t> find_group(std::string_view group);

}  // namespace bellhop::agent
