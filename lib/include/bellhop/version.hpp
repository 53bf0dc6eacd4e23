#pragma once

#include <string_view>

namespace bellhop {

/// The version of the library that this program was linked with.
std::string_view version();

}  // namespace bellhop
