#include "install/service.hpp"

namespace bellhop::test {
namespace {

// The repository is made here, since a source archive has none.
TEST_CASE("a host builds with Bellhop as a subproject from a git URL" * needs("git")) {
  const Folder repository;
  output_of_script("cp -r '" BELLHOP_SOURCE R"sh('/{meson*,lib,agent,client,tools} .
    mkdir subprojects
    cp -r ')sh" BELLHOP_SOURCE R"sh('/subprojects/{*.wrap,packagefiles} subprojects
    export GIT_CONFIG_GLOBAL=/dev/null
    git init --quiet
    git add .
    git -c user.name=test -c user.email=test@localhost commit --quiet --message Copy)sh",
                   repository);

  const Folder project;
  output_of_script(
      copy_project() + "sed -i 's|/path/to/bellhop|" + repository.path() +
          "|' subprojects/bellhop.wrap\n"
          "CXX='" BELLHOP_COMPILER
          "' meson setup out --buildtype=plain "
          "-Dunity_size=1000 -Dbellhop:static_agent=false --force-fallback-for=bellhop\n"
          "ninja -C out -j 1 host",
      project);
  check_host(project / "out/host");
}

}  // namespace
}  // namespace bellhop::test
