#include "harness/installation.hpp"

namespace bellhop::test {
namespace {

TEST_CASE("the packages and the tarball, unpacked elsewhere, run the main job" *
          needs("dpkg-shlibdeps")) {
  const Folder folder;
  output_of_script("'" BELLHOP_SOURCE "/tools/package' --from '" BELLHOP_BUILD R"sh(' packages
    mkdir tar
    tar -C tar -xf packages/bellhop-agent-*.tar.gz
    dpkg-deb --extract packages/bellhop-agent_*.deb deb
    dpkg-deb --extract packages/bellhop_*.deb host
    dpkg-deb --extract packages/libbellhop-dev_*.deb dev)sh",
                   folder);
  const auto path_in = [&](const std::string& root, const std::string& name) {
    return folder / (root + BELLHOP_PREFIX "/" + name);
  };

  for (const char* root : {"tar", "deb"}) {
    const RunningAgent running({"--run", "echo hello"}, {path_in(root, "bin/bellhop-agent")});
    const std::string command = path_in("host", "bin/bellhop");
    CHECK(output_of({command, "-c", running.socket, "attach", "main"}) == "hello\n");
    CHECK(output_of({command, "-c", running.socket, "status"}) == Contains(", verified against"));
  }
  CHECK(output_of_script("find host -perm -111 -type f -printf '%f\\n' | sort", folder) ==
        "bellhop\nbellhop-monitor\nbellhop-vsock-device\n");
  CHECK(std::filesystem::exists(path_in("dev", "include/bellhop/bellhop.hpp")));
  CHECK(std::filesystem::exists(path_in("deb", "share/man/man8/bellhop-agent.8.gz")));
  CHECK(output_of_script("dpkg-deb --field packages/bellhop-agent_*.deb Depends", folder) == "\n");
  CHECK(output_of_script("dpkg-deb --field packages/bellhop_*.deb Depends", folder) ==
        Contains("libc6 ("));
}

}  // namespace
}  // namespace bellhop::test
