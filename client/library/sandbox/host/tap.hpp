#pragma once

#include <sys/types.h>

#include <string>

namespace bellhop::sandbox {

/// Throws `not_found` unless the host has a network device of that name. A VMM that runs as root
/// would make one, which would lead nowhere.
void require_tap(const std::string& name);

/// Makes `user` the owner of a tap device that is not in use, so that a jailed VMM may open it.
void give_tap_to(const std::string& name, uid_t user);

}  // namespace bellhop::sandbox
