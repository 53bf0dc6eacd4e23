#include "library/random_name.hpp"

#include "os/posix.hpp"

#include <fmt/ranges.h>

#include <unistd.h>

#include <vector>

namespace bellhop {

std::string random_name(std::size_t digits) {
  std::vector<unsigned char> bytes(digits / 2);
  checked(::getentropy(bytes.data(), bytes.size()), "draw entropy");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace bellhop
