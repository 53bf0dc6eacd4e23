#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

namespace bellhop {

/// Says how a user other than root and this process's own could change or replace what is at
/// `path`, if one could. Every directory and link on the way counts.
std::optional<std::string> why_untrusted(const std::string& path);

/// The same for one file alone, which `path` only names.
std::optional<std::string> why_untrusted(const struct stat& file, const std::string& path);

}  // namespace bellhop
