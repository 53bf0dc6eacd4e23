#include "harness/installation.hpp"
#include "support/words.hpp"
#include "vm/launcher.hpp"
#include "vmm/real_guest.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <unistd.h>

namespace bellhop::test {
namespace {

struct OnFirecracker : Launcher {
  OnFirecracker() : Launcher(Vmm::firecracker) { REQUIRE(real_vmm() == "firecracker"); }
};

// debootstrap needs root.
TEST_CASE_FIXTURE(OnFirecracker,
                  "the first samples work on Firecracker" * doctest::skip(::geteuid() != 0)) {
  check_first_samples(
      BELLHOP_BUILD "/client",
      fmt::format("--kernel {0}/vmlinux --modules {0}/modules", shell_quoted(kernel_folder)));
}

TEST_CASE_FIXTURE(OnFirecracker, "ten restored sandboxes are apart, and 200 rounds leave nothing") {
  build();
  check_ten_are_apart(*this);
  check_rounds_leave_nothing(*this, 200);
}

TEST_CASE_FIXTURE(OnFirecracker,
                  "a fork has the files and the processes, and then goes its own way") {
  build({"--run", "echo built >/note"});
  const Sandbox original = loop.wait(library.create("box"));
  MESSAGE("jailed: ", original.info().jailed);
  sh(original, "echo written >>/note; echo kept >/dev/shm/memory");
  loop.wait(
      original.agent().start(Command::shell("read line; echo $line $$").open_stdin(), "waiter"));

  auto forking = loop.start(original.fork());
  const Sandbox second = loop.wait(original.fork());
  const Sandbox first = forking.get();
  const Sandbox grandchild = loop.wait(second.fork());
  for (const Sandbox* each : {&original, &first, &second, &grandchild}) {
    CHECK(sh(*each, "hostname >>/note; cat /note /dev/shm/memory") ==
          "built\nwritten\n" + each->id() + "\nkept\n");
    Job waiter = loop.wait(each->agent().attach("waiter"));
    loop.wait(waiter.write(each->id() + '\n'));
    CHECK(loop.wait(waiter.read_line()).value().text ==
          fmt::format("{} {}", each->id(), waiter.pid()));
  }
  const auto with_originals_key = ConnectOptions().key(PrivateKey::load(original.info().key.str()));
  CHECK(loop.failure(connect(first.info().address.str(), with_originals_key)).name() ==
        "unauthenticated");
  check_panic_is_explained(*this, first);

  // Killed once the original is paused, since its snapshot is being written.
  Program killed(command({"sandbox", "fork", original.id()}));
  const std::string snapshot = home + "/sandboxes/" + original.id() + "/vm/new.state";
  poll_until([&] { return std::filesystem::exists(snapshot); });
  killed.wait(0ms);
  CHECK(sh(original, "hostname") == original.id() + '\n');
  poll_until([&] { return !std::filesystem::exists(snapshot); });

  loop.failure(second.agent().exec(Command{"poweroff", "-f"}));
  CHECK(complaint({"-c", "sandbox:" + second.id(), "ping"}) == Contains("the guest halted"));
}

TEST_CASE_FIXTURE(OnFirecracker,
                  "a template from another version of Firecracker says to rebuild it") {
  build();
  const std::string version(list("templates").at(0).at("vmm_version").as_string());
  const char* record = "home/templates/box/record.json";
  files.write(record, boost::replace_first_copy(files.read(record), version, "1.0.0"));
  CHECK(complaint({"sandbox", "create", "box"}) ==
        Contains("built with Firecracker 1.0.0, and this is " + version + "; rebuild it"));
  CHECK(leftovers() == "");
}

TEST_CASE_FIXTURE(OnFirecracker,
                  "with a tap device, a sandbox boots or is restored, and so is its fork") {
  // In a network namespace, which leaves this machine's network alone.
  Words words = {"unshare", "--net", "env", "BELLHOP_HOME=" + home,
                 "sh",      "-ec",   R"sh(
      PATH=$PATH:/usr/sbin:/sbin
      for n in 1 2 3; do ip tuntap add tap$n mode tap; ip address add 10.0.$n.1/24 dev tap$n; ip link set tap$n up; done
      reach() { "$0" -c "sandbox:$1" exec sh -c "ping -c1 -W30 10.0.$2.1 >&2 && echo reached $2"; }
      "$0" "$@"
      reach $("$0" sandbox create box --tap tap1 --ip 10.0.1.2/24) 1
      "$0" "$@" --tap tap2 --ip 10.0.2.9/24 --run 'ping -c1 -W30 10.0.2.1'
      id=$("$0" sandbox create box --tap tap2 --ip 10.0.2.2/24)
      test -e "$BELLHOP_HOME/sandboxes/$id/vm/memory"
      reach $id 2
      "$0" sandbox fork $id --tap tap3 2>&1 | grep -o 'needs a --tap'
      reach $("$0" sandbox fork $id --tap tap3 --ip 10.0.3.2/24) 3)sh", BELLHOP_COMMAND};
  if (::geteuid() != 0) words.insert(words.begin() + 1, "--map-root-user");
  for (const std::string& word : build_command("box", {"--from", files / "root"}))
    words.push_back(word);
  const Program::Result result = Program(words).wait(10min);
  CHECK_MESSAGE(result.out == "reached 1\nreached 2\nneeds a --tap\nreached 3\n", result.err);
}

}  // namespace
}  // namespace bellhop::test
