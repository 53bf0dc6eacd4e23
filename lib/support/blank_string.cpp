#include "support/blank_string.hpp"

namespace bellhop {

std::string blank_string(std::size_t size) {
  std::string bytes;
#ifdef __cpp_lib_string_resize_and_overwrite
  bytes.resize_and_overwrite(size, [size](char* /*data*/, std::size_t /*room*/) { return size; });
#else
  bytes.resize(size);
#endif
  return bytes;
}

}  // namespace bellhop
