#pragma once

#include "os/fd.hpp"

#include <string_view>

namespace bellhop::agent::fs {

/// Gives `to` the access list of `from`, or none if that has none.
///
/// With a list, a file's group bits are only a mask, so its mode alone would grant the wrong
/// rights.
void copy_acl(const Fd& from, const Fd& to, std::string_view path);

}  // namespace bellhop::agent::fs
