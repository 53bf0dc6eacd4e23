#include "harness/help.hpp"
#include "harness/installation.hpp"

#include <filesystem>
#include <sstream>

namespace bellhop::test {
namespace {

TEST_CASE("the installed agent is stripped, and still matches its manifest") {
  const Installation installed;
  CHECK(std::filesystem::file_size(installed / "bin/bellhop-agent") <
        std::filesystem::file_size(BELLHOP_AGENT));
  const RunningAgent running({}, {installed / "bin/bellhop-agent"});
  const json::value status =
      json::parse(output_of({installed / "bin/bellhop", "-c", running.socket, "--json", "status"}));
  CHECK(status.at("build_identity_status") == "verified");
  CHECK(std::filesystem::exists(installed / "lib/systemd/system/bellhop-agent.service"));
  CHECK(std::filesystem::exists(installed / "lib/systemd/system/bellhop-agent.socket"));
}

TEST_CASE("the installed headers are under bellhop/, and need only Boost and the standard's") {
  const Installation installed;
  CHECK(installed.sh("ls " + (installed / "include")) == "bellhop\n");
  CHECK(installed.sh("cd " + (installed / "include") + R"sh(
    for name in $(sed -n 's/^#include .\(.*\).$/\1/p' $(find . -type f)); do
      [[ -f $name || $name == boost/* || $name != *[./]* ]] || echo "$name"
    done)sh") == "");
}

TEST_CASE("by default, the files for CMake and pkg-config go where those look on any system") {
  const std::string planned = Installation().sh("meson setup out '" BELLHOP_SOURCE R"sh(' \
    -Dtests=false -Dstatic_agent=false >&2 && meson introspect out --installed)sh");
  CHECK(planned == Contains("/usr/local/lib/cmake/bellhop/bellhop-config.cmake"));
  CHECK(planned == Contains("/usr/local/lib/pkgconfig/bellhop.pc"));
}

TEST_CASE("the man pages are sound, and hold what the programs' help does" * needs("groff")) {
  const Installation installed;
  const auto text_of = [&](const std::string& page) {
    const std::string groff =
        "groff -man -Tutf8 -rLL=80n -P-cbou " + (installed / "share/man/") + page;
    CHECK(installed.sh(groff + " -ww -z 2>&1") == "");
    const std::string text = installed.sh(groff);
    for (const char* markdown : {"`", "](", "|---", "\n#"}) CHECK(text.find(markdown) == text.npos);
    return text;
  };
  const std::string command = text_of("man1/bellhop.1");
  for (const std::string& name : subcommand_names()) CHECK(command == Contains(' ' + name));

  const std::string agent = text_of("man8/bellhop-agent.8");
  std::istringstream flags(installed.sh("bellhop-agent --help | grep -o '^  --[a-z-]*'"));
  for (std::string flag; flags >> flag;) CHECK(agent == Contains(flag));

  CHECK(text_of("man7/bellhop-protocol.7") == Contains("exec.stream"));
}

TEST_CASE("bash completes commands, flags and their values") {
  const Installation installed;
  const auto offer = [&](const std::string& words) {
    return installed.sh("COMP_WORDS=(" + words + "); cd " + (installed / "share") + R"sh(
      source "bash-completion/completions/$COMP_WORDS"
      COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
      set +e
      _bellhop "$COMP_WORDS" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
      printf %s "${COMPREPLY[*]}")sh");
  };
  CHECK(offer("bellhop sta") == "status stats stat");
  CHECK(offer("bellhop -c firecracker : /v.sock : 1023 --json -k key pu") == "push pull");
  CHECK(offer("bellhop help ex") == "exec");
  CHECK(offer("bellhop sandbox t") == "templates");
  CHECK(offer("bellhop sandbox create box --tt") == "--ttl");
  CHECK(offer("bellhop sandbox build box --vmm e") == "emulated");
  CHECK(offer("bellhop --tr") == "--trace");
  CHECK(offer("bellhop pull --max-") == "--max-bytes --max-entries");
  CHECK(offer("bellhop scan --fail-on h") == "high");
  CHECK(offer("bellhop scan --fail-on = h") == "high");
  CHECK(offer("bellhop -c /run/vm @ 7.sock exec -itu worker --w") == "--workdir");
  CHECK(offer("bellhop exec -u worker --w") == "--workdir");
  CHECK(offer("bellhop exec ls --w") == "");
  CHECK(offer("bellhop -k s") == "");
  CHECK(offer("bellhop-agent --listen-") == "--listen-mode --listen-gid");
  CHECK(offer("bellhop-agent --enable u") == "update");
}

}  // namespace
}  // namespace bellhop::test
