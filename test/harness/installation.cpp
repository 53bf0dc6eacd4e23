#include "harness/installation.hpp"

#include <fmt/format.h>

namespace bellhop::test {

Installation::Installation() {
  output_of({"meson", "install", "-C", BELLHOP_BUILD, "--no-rebuild", "--strip", "--destdir",
             root_.path()});
}

std::string Installation::sh(const std::string& script) const {
  return output_of_script(fmt::format(R"(export PATH="{0}/bin:$PATH" CXX="{2}"
                                         export PKG_CONFIG_PATH="{0}/{1}/pkgconfig:$PKG_CONFIG_PATH"
                                         export CMAKE_PREFIX_PATH="{0}:$CMAKE_PREFIX_PATH"
                                         c++() {{ command $CXX "$@"; }}
                                         {3})",
                                      prefix_, BELLHOP_LIBDIR, BELLHOP_COMPILER, script),
                          work);
}

std::string output_of_script(const std::string& script, const Folder& folder) {
  const std::string prelude = R"(cd "$0"; unset BELLHOP_ADDRESS BELLHOP_KEY
                                 trap 'kill $(jobs -p) 2>/dev/null || true' EXIT; )";
  const Program::Result result =
      Program({"bash", "-eo", "pipefail", "-xc", prelude + script, folder.path()}).wait(14min);
  REQUIRE_MESSAGE(result.status == 0, result.out, result.err);
  return result.out;
}

}  // namespace bellhop::test
