#pragma once

#include <string>

namespace bellhop {

/// A string whose bytes are to be written before they are read.
std::string blank_string(std::size_t size);

}  // namespace bellhop
