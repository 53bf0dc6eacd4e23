#include "harness/installation.hpp"
#include "vm/launcher.hpp"
#include "vm/scenarios.hpp"

#include <unistd.h>

namespace bellhop::test {
namespace {

/// For a script that takes longer under emulation than one wait of a test may.
std::string run_slowly(Guest& guest, const std::string& script) {
  const Program::Result result = guest.bellhop({"exec", "--", "sh", "-ec", script}, 8min);
  CHECK_MESSAGE(result.status == 0, result.out, result.err);
  return result.out;
}

std::string make_package(const Folder& folder) {
  folder.write("greeter/DEBIAN/control",
               "Package: greeter\nVersion: 1\nArchitecture: all\nMaintainer: Bellhop\nDescription: "
               "A test\n");
  folder.write("greeter/DEBIAN/postinst", "#!/bin/sh\nuseradd --system greeter\n");
  folder.write("greeter/usr/bin/greet", "#!/bin/sh\necho greetings\n");
  output_of_script("chmod -R 755 greeter; dpkg-deb --root-owner-group --build greeter", folder);
  return folder.read("greeter.deb");
}

// debootstrap needs root.
TEST_CASE("a stock Debian root, shared and read-only, is a working sandbox" *
          doctest::skip(::geteuid() != 0)) {
  const std::string root = ask_rig("debian_root", "image()");
  const Folder folder;
  const std::string link = "--link=" + (folder / "link");
  Guest server({.kernel_words = "-- " + keyed("--ip 192.0.2.1/24 --ip 198.51.100.1/24"),
                .rig_options = {link}});
  server.sh(R"(mkdir -p /www/cgi-bin; cd /www
               printf '#!/bin/sh\nprintf "\\r\\n$REMOTE_ADDR"' >cgi-bin/who; chmod +x cgi-bin/who; httpd -p 0.0.0.0:80)");

  Guest guest({.kernel_words =
                   "hostname= root=LABEL=debian -- " + keyed("--overlay tmpfs --ip 192.0.2.2/24"),
               .memory_mib = 512,
               .rig_options = {"--root=" + root + ":ro", link},
               .agent_alone = true});
  CHECK(
      guest.sh("hostname; getent ahostsv4 debian localhost | grep STREAM | cut -d' ' -f1 | uniq") ==
      "debian\n127.0.1.1\n127.0.0.1\n");

  guest.loop.wait(guest.agent().write_file("/tmp/greeter.deb", make_package(folder)));
  CHECK(run_slowly(guest, "apt-get -qq install /tmp/greeter.deb >&2; greet; id -un greeter") ==
        "greetings\ngreeter\n");
  CHECK(run_slowly(guest,
                   "python3 -m venv /opt/venv; ls /opt/venv/bin/pip; /opt/venv/bin/python -c "
                   "'import sys; print(sys.prefix)'") == "/opt/venv/bin/pip\n/opt/venv\n");

  const auto address_seen_by = [&](const std::string& host) {
    return guest.sh("bash -c 'exec 3<>/dev/tcp/" + host +
                    R"(/80; printf "GET /cgi-bin/who HTTP/1.0\r\n\r\n" >&3; tail -n1 <&3')");
  };
  CHECK(address_seen_by("192.0.2.1") == "192.0.2.2");
  guest.reset_connections();
  guest.loop.wait(guest.agent().restored(Clone().hostname("clone").ip("198.51.100.7/24")));
  CHECK(address_seen_by("198.51.100.1") == "198.51.100.7");
  CHECK(guest.sh("getent ahostsv4 clone") == Contains("127.0.1.1"));
  CHECK(guest.loop.wait(guest.agent().status()).machine->warnings->empty());
}

TEST_CASE("the first samples work once installed, under emulation, with the distribution's kernel" *
          doctest::skip(::geteuid() != 0)) {
  const Installation installed;
  check_first_samples(installed / "bin", "--vmm emulated");
}

}  // namespace
}  // namespace bellhop::test
