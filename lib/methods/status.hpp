#pragma once

#include <bellhop/method.hpp>
#include <bellhop/methods/status.hpp>

namespace bellhop::methods {

inline constexpr Method<void, VersionReport> version{"version"};
inline constexpr Method<void, StatusReport> status{"status", {.essential = true}};

}  // namespace bellhop::methods
