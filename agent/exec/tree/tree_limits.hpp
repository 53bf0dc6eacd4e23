#pragma once

#include <bellhop/methods/exec.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bellhop::agent::exec {

/// One value to write to a command's cgroup, in order to enforce a limit.
struct CgroupSetting {
  const char* param;  ///< The name of the param that asks for it.
  const char* controller;
  const char* file;
  std::string value;
  bool may_be_missing = false;  ///< Whether a kernel may lack the file, and still keep the limit.
};

/// The settings for a command's own limits. Throws `invalid_params` for one that is out of range.
std::vector<CgroupSetting> cgroup_settings_for(const methods::ExecParams& command);

/// Throws `unsupported`, with a message that names the limit and gives `reason`.
[[noreturn]] void refuse_limit(const CgroupSetting& setting, std::string_view reason);

}  // namespace bellhop::agent::exec
