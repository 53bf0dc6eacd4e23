#include <bellhop/version.hpp>

namespace bellhop {

std::string_view version() { return BELLHOP_VERSION; }

}  // namespace bellhop
