#include "vm/launcher.hpp"

#include "harness/installation.hpp"
#include "harness/manual.hpp"
#include "os/posix.hpp"
#include "support/number.hpp"
#include "support/words.hpp"
#include "vm/scenarios.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <cmath>
#include <csignal>
#include <set>

namespace bellhop::test {
namespace {

using Elapsed = std::chrono::duration<double, std::milli>;

/// Kills a command at a moment up to `longest`, unless it has ended by then. The moments are spread
/// evenly on a logarithmic scale, since the first milliseconds hold most of the steps.
void kill_midway(Program& program, Elapsed longest, std::minstd_rand& random) {
  const double exponent = std::uniform_real_distribution(0.0, 1.1)(random);
  program.wait(std::chrono::milliseconds(std::lround(std::pow(longest.count(), exponent))));
}

void kill_monitors(const SandboxShell& shell) {
  for (const pid_t pid : shell.processes("bellhop-monitor")) ::kill(pid, SIGKILL);
}

/// Each sandbox that is listed as running must answer, and any other must say why it does not.
void delete_all_that_is_listed(const Launcher& launcher) {
  for (const json::value& each : launcher.list()) {
    const std::string id(each.at("id").as_string());
    const Program::Result ping = launcher.bellhop({"-c", "sandbox:" + id, "ping"});
    // One whose creator or monitor was killed just now may have been on its way out.
    if (ping.status != 0) {
      poll_until([&] { return !launcher.is_running(id); });
      launcher.bellhop({"sandbox", "delete", id});
    } else {
      const Program::Result deleted = launcher.bellhop({"sandbox", "delete", id});
      CHECK_MESSAGE((deleted.status == 0 || contains(deleted.err, "no sandbox")), deleted.err);
    }
  }
}

}  // namespace

Launcher::Launcher(Vmm chosen) : vmm(chosen) {
  static const std::string kernel = ask_rig("kernel", "for_guest().folder");
  static const std::string busybox = ask_rig("packages", "busybox()");
  static const std::string path =
      fmt::format("{}/client:{}", BELLHOP_BUILD, environment_variable("PATH"));
  ::setenv("PATH", path.c_str(), 1);  // NOLINT(*-mt-unsafe): for the library to find its programs.
  kernel_folder = kernel;
  output_of_script("mkdir -p root/{bin,etc}; cp " + shell_quoted(busybox) + R"( root/bin
                    "$PWD/root/bin/busybox" --install root/bin; echo uninitialized >root/etc/machine-id)",
                   files);
}

Words Launcher::build_command(const std::string& name, const Words& more) const {
  Words words = {"sandbox",
                 "build",
                 name,
                 "--vmm",
                 boost::describe::enum_to_string(vmm, ""),
                 "--kernel",
                 kernel_folder + "/vmlinux",
                 "--modules",
                 kernel_folder + "/modules",
                 "--memory=128M",
                 "--disk=32M"};
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

void Launcher::build(const Words& more) const {
  Words words = build_command("box", more);
  words.push_back("--from=" + (files / "root"));
  output(words);
}

std::string Launcher::create(const Words& more) const {
  Words words = {"sandbox", "create", "box"};
  words.insert(words.end(), more.begin(), more.end());
  return std::string(trim(output(words)));
}

std::string Launcher::sh(const std::string& id, const std::string& script) const {
  return output({"-c", "sandbox:" + id, "exec", "sh", "-ec", script});
}

std::string Launcher::sh(const Sandbox& sandbox, const std::string& script) {
  const ExecResult result = loop.wait(sandbox.agent().exec(Command{"sh", "-ec", script}));
  CHECK_MESSAGE(result.ok(), script, ": ", to_json(result));
  return result.out.str();
}

void check_first_samples(const std::string& command_folder, const std::string& build_flags) {
  const SandboxShell shell;
  std::filesystem::create_symlink(ask_rig("debian_root", "tarball()"), shell.files / "rootfs.tar");
  // The rig has run the sample that makes the image, and keeps its result.
  const Words samples = samples_in("docs/sandboxes.md", "sh");
  CHECK(samples.at(0) ==
        Contains("debootstrap " + ask_rig("debian_root", "ARGUMENTS") + " rootfs\n"));
  const std::string sample =
      boost::replace_first_copy(samples.at(1), " --from ", ' ' + build_flags + " --from ");
  const std::string output =
      output_of_script("export BELLHOP_HOME=" + shell.home + " PATH='" + command_folder +
                           "':$PATH\n" + sample + "'" BELLHOP_EXAMPLES "/sandbox'",
                       shell.files);
  CHECK(output.starts_with("1024\nID "));
  CHECK(output == Contains(" running\nLinux "));
  CHECK(shell.leftovers() == "");
}

void check_ten_are_apart(Launcher& launcher) {
  Loop& loop = launcher.loop;
  const auto began = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  std::vector<Pending<Sandbox>> starting;
  starting.reserve(10);
  while (starting.size() < 10) starting.push_back(loop.start(launcher.library.create("box")));
  std::vector<Sandbox> sandboxes;
  for (Pending<Sandbox>& each : starting) {
    loop.until([&] { return each.done(); }, 5min);
    sandboxes.push_back(each.get());
  }
  CHECK(launcher.list().size() == 10);

  std::set<std::string> secrets;
  for (const Sandbox& each : sandboxes) {
    CHECK(std::stoll(launcher.sh(each, "touch /tmp/$(hostname) /bin/$(hostname).own; date +%s")) >=
          began);
    secrets.insert(launcher.sh(each, "head -c 16 /dev/urandom | base64"));
    secrets.insert(loop.wait(each.agent().read_file("/etc/machine-id")));
  }
  CHECK(secrets.size() == 20);

  for (const Sandbox& each : sandboxes) {
    CHECK(launcher.sh(each, "ls /tmp; ls /bin/*.own /sys/class/net") ==
          fmt::format("{0}\n/bin/{0}.own\n\n/sys/class/net:\nlo\n", each.id()));
    ConnectOptions other_keys;
    for (const Sandbox& other : sandboxes) {
      if (&other != &each) other_keys.key(PrivateKey::load(other.info().key.str()));
    }
    if (launcher.vmm == Vmm::firecracker)
      other_keys.key(PrivateKey::load(launcher.home + "/templates/box/key"));
    CHECK(loop.failure(connect(each.info().address.str(), other_keys)).name() == "unauthenticated");
  }

  loop.wait(sandboxes.front().remove());
  CHECK(launcher.list().size() == 9);
  sandboxes.clear();
  CHECK(launcher.list().empty());
  poll_until([&] { return launcher.leftovers().empty(); });
}

void check_rounds_leave_nothing(const Launcher& launcher, unsigned rounds) {
  rounds = parse_number<unsigned>(environment_variable("BELLHOP_SANDBOX_ROUNDS")).value_or(rounds);
  std::minstd_rand random(rounds);
  Elapsed create_time{};
  Elapsed delete_time{};
  for (unsigned round = 0; round < rounds; ++round) {
    INFO("round ", round);
    switch (round % 6) {
      case 0: {
        const auto start = std::chrono::steady_clock::now();
        const std::string id = launcher.create();
        create_time = std::chrono::steady_clock::now() - start;
        launcher.output({"sandbox", "delete", id});
        delete_time = std::chrono::steady_clock::now() - start - create_time;
        REQUIRE(launcher.leftovers() == "");  // At once.
        break;
      }
      case 1: {
        Program deleting(launcher.command({"sandbox", "delete", launcher.create()}));
        kill_midway(deleting, delete_time, random);
        break;
      }
      case 2: {
        const std::string id = launcher.create();
        kill_monitors(launcher);
        poll_until([&] { return !launcher.is_running(id); });
        CHECK(launcher.processes().empty());
        CHECK(launcher.list().at(0).at("stop_reason") ==
              "its monitor was killed, or the host was restarted");
        break;
      }
      default: {
        Program creating(launcher.command({"sandbox", "create", "box"}));
        kill_midway(creating, create_time, random);
        if (round % 6 == 5) kill_monitors(launcher);  // As when the host loses power.
      }
    }
    delete_all_that_is_listed(launcher);
    poll_until([&] { return launcher.list().empty() && launcher.leftovers().empty(); });
  }
}

void check_panic_is_explained(Launcher& launcher, const Sandbox& sandbox) {
  const Error error =
      launcher.loop.failure(sandbox.agent().exec(Command::shell("echo c >/proc/sysrq-trigger")));
  CHECK(error.name() == "disconnected");
  CHECK(error.message() == Contains("The end of its console:\n"));

  const std::string complaint = launcher.complaint({"-c", "sandbox:" + sandbox.id(), "status"});
  CHECK(
      complaint.starts_with("3 bellhop: the sandbox " + sandbox.id() +
                            " has stopped: the guest panicked (Kernel panic - not syncing: sysrq"));
  CHECK(complaint == Contains("\nThe end of its console:\n  ["));
  CHECK(launcher.loop.failure(sandbox.agent().ping()).message() == Contains("the guest panicked"));
  CHECK(launcher.loop.failure(sandbox.fork()).name() == "stopped");
}

}  // namespace bellhop::test
