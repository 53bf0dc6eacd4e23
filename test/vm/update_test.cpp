#include "harness/binaries.hpp"
#include "harness/compat_host.hpp"
#include "vm/guest.hpp"

namespace bellhop::test {
namespace {

TEST_CASE("PID 1 is updated in place, keeps a clone's identity, and goes on with its duties") {
  Guest guest({.kernel_words = "-- " + keyed("--enable update --run \"sh -c 'echo >>/runs'\"")});
  Job main = guest.loop.wait(guest.agent().attach("main"));
  guest.loop.wait(main.wait());
  const PrivateKey own = PrivateKey::generate();
  guest.loop.wait(
      guest.agent().restored(Clone().instance("seven").authorized_key(own.public_key())));
  const Agent heir = guest.connect_with(ConnectOptions().key(own));
  const auto sh = [&](const char* script) {
    return guest.loop.wait(heir.exec(Command::shell(script))).out.str();
  };
  const std::string mounts = sh("umount /dev/shm; sleep 600 & echo $! >/orphan; cat /proc/mounts");

  const std::string binary = another_build();
  const VersionReport report = guest.loop.wait(heir.update(binary));
  CHECK(report.pid == 1);
  CHECK(report.build_fingerprint == sha256_of(binary));
  CHECK(report.instance == "seven");
  CHECK(report.kill_scope == "cgroup");
  CHECK(failure_of([&] { guest.connect_with(ConnectOptions().key(image_key())); }).name() ==
        "unauthenticated");

  CHECK(sh("cat /runs") == "\n");
  CHECK(sh("cat /proc/mounts") == mounts);
  CHECK(sh("ulimit -n; cat /proc/self/oom_score_adj /proc/1/oom_score_adj") == "1024\n0\n-1000\n");
  CHECK(sh("p=$(cat /orphan); kill $p && while [ -e /proc/$p ]; do :; done && echo reaped") ==
        "reaped\n");
  sh("while ls -d /sys/fs/cgroup/bellhop/command-* | sed 1d | grep -q .; do :; done");

  guest.loop.wait(heir.shutdown_machine());
  CHECK(guest.last_words() == Contains("ending the VM"));
}

TEST_CASE(
    "a read-only or full disk refuses an update, and PID 1 serves on until a t host's works") {
  Guest guest(
      Guest::running("mkdir /opt; mount -t tmpfs -o mode=755 none /opt; cp /bellhop-agent /opt; "
                     "exec /opt/bellhop-agent --listen vsock:1024 --no-auth --enable update"));
  const std::string binary = another_build();
  const auto errno_after = [&](const std::string& options) {
    guest.sh("mount -o remount," + options + " /opt");
    const Error error = guest.loop.failure(guest.agent().update(binary));
    CHECK(error.message() == Contains("/opt/bellhop-agent"));
    CHECK(guest.sh("ls -A /opt; cmp /proc/1/exe /bellhop-agent") == "bellhop-agent\n");
    return error.errno_name();
  };
  CHECK(errno_after("ro") == "EROFS");
  CHECK(errno_after("rw,size=" + std::to_string(binary.size() * 3 / 2)) == "ENOSPC");

  guest.sh("mount -o remount,size=50% /opt");
  const json::value hello = t("hello", params("bin_hash", sha256_of(binary)));
  CompatHost first(guest.dial());
  CHECK(first.ask(hello).at("need_update") == true);
  CHECK(first.ask(t("update", params("size", binary.size())), binary) == t("ok"));
  CHECK(first.receive() == nullptr);
  CHECK_FALSE(CompatHost(guest.dial()).ask(hello).as_object().contains("need_update"));
  CHECK(output_of({"python3", BELLHOP_SOURCE ""s + "/docs/examples/host.py", guest.vmm_socket(),
                   "1024"}) == "{'ready': True}\nLinux\n");
}

}  // namespace
}  // namespace bellhop::test
