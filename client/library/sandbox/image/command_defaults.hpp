#pragma once

#include <map>
#include <optional>
#include <string>

namespace bellhop::sandbox {

/// What every command in a sandbox gets: an image's ENV, USER and WORKDIR.
struct CommandDefaults {
  std::map<std::string, std::string> env = {};
  std::optional<std::string> user = {};
  std::optional<std::string> workdir = {};
};

}  // namespace bellhop::sandbox
