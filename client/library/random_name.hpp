#pragma once

#include <cstddef>
#include <string>

namespace bellhop {

/// An even number of random digits of lower-case hex.
std::string random_name(std::size_t digits = 16);

}  // namespace bellhop
