#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string_view>

namespace bellhop::test {

/// How many descriptors a process holds, of those whose link in /proc starts with `kind`.
///
/// Pipes to a symbolizer do not count. TSan starts one, and keeps it, whenever it first has to
/// match a report against the suppressions.
std::size_t descriptors_of(pid_t pid, std::string_view kind = "");

}  // namespace bellhop::test
