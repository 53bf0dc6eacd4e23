#include "harness/commands.hpp"
#include "harness/descriptors.hpp"
#include "harness/scripted.hpp"
#include "os/text_file.hpp"
#include "support/words.hpp"

#include <boost/asio/post.hpp>

#include <sys/resource.h>

#include <set>
#include <thread>

// The vm suite has the other shortages: processes, threads, memory and disk.
namespace bellhop::test {
namespace {

/// An agent whose descriptors the test can take away.
struct Drained : Commands {
  using Commands::Commands;

  std::string proc() const { return "/proc/" + std::to_string(program.pid()); }

  std::set<rlim_t> descriptors() const {
    std::set<rlim_t> numbers;
    for (const auto& entry : std::filesystem::directory_iterator(proc() + "/fd")) {
      numbers.insert(std::stoul(entry.path().filename()));
    }
    return numbers;
  }

  void set_limit(std::optional<rlim_t> soft) const {
    rlimit limit{};
    REQUIRE(::prlimit(program.pid(), RLIMIT_NOFILE, nullptr, &limit) == 0);
    limit.rlim_cur = soft.value_or(limit.rlim_max);
    REQUIRE(::prlimit(program.pid(), RLIMIT_NOFILE, &limit, nullptr) == 0);
  }

  void leave(std::size_t count) const {
    const std::set<rlim_t> taken = descriptors();
    rlim_t limit = 0;
    while (taken.contains(limit) || count-- > 0) ++limit;
    set_limit(limit);
  }

  /// Each ping is a turn of the agent's loop.
  template <class Condition>
  void ping_until(Condition condition) {
    // It need not hold twice in a row, since the agent opens /proc for a moment after a command.
    int count = 0;
    for (; count < 100'000 && !condition(); ++count) loop.wait(agent.ping());
    REQUIRE(count < 100'000);
  }

  /// One that spins never does.
  void wait_until_asleep() {
    loop.until([&] {
      asio::post(loop.executor(), std::this_thread::yield);
      return contains(read_text_file(proc() + "/stat"), ") S ");
    });
  }
};

TEST_CASE_FIXTURE(Drained, "wherever descriptors run out, a call says so and leaves none behind") {
  const Folder files;
  files.write("tree/a/b/file", "bytes");
  const ScriptedServer service(loop);
  const auto read_all = [&](auto stream) {
    while (loop.wait(stream.read())) continue;
  };
  const std::vector<std::pair<std::string, std::function<void()>>> operations = {
      {"stat", [&] { CHECK(loop.wait(agent.stat(files / "tree"))); }},
      {"list", [&] { CHECK(loop.wait(agent.list(files / "tree")).size() == 1); }},
      {"read", [&] { CHECK(loop.wait(agent.read_file(files / "tree/a/b/file")) == "bytes"); }},
      {"download", [&] { read_all(loop.wait(agent.download(files / "tree/a/b/file"))); }},
      {"write",
       [&] { loop.wait(agent.write_file(files / "new/a/b", "", WriteOptions().parents())); }},
      {"upload",
       [&] {
         loop.wait(agent.write_file(files / "tree/a/b/file", "bytes", WriteOptions().size(5)));
       }},
      {"watch", [&] { loop.wait(agent.watch(files / "tree", WatchOptions().recursive())); }},
      {"remove", [&] { loop.wait(agent.remove(files / "new", RemoveOptions().recursive())); }},
      {"forward", [&] { loop.wait(agent.forward(service.path())); }},
      {"scan",
       [&] {
         Scan scan = loop.wait(agent.scan(ScanOptions().root(files / "tree")));
         while (loop.wait(scan.read())) continue;
         if (scan.summary().partial) throw Error::from_errno(EMFILE, "scan");
       }},
      // Last, since the agent reads /proc soon after a command, which upsets `leave`.
      {"exec", [&] { CHECK(loop.wait(agent.exec(Command{"cat"}, "in")).out == "in"); }},
      {"as a user", [&] { CHECK(run(Command{"true"}.user(std::to_string(::getuid()))).ok()); }},
      {"on a terminal", [&] { read_all(spawn(Command{"true"}.terminal())); }},
      {"job", [&] { read_all(start(Command{"true"})); }},
  };

  const std::size_t usual = descriptors_of(program.pid());
  for (const auto& operation : operations) {
    std::size_t free = 0;
    for (;; ++free) {
      CAPTURE(operation.first);
      CAPTURE(free);
      REQUIRE(free < 20);
      ping_until([&] { return descriptors_of(program.pid()) == usual; });
      leave(free);
      try {
        operation.second();
        break;
      } catch (const Error& error) {
        CHECK_MESSAGE(error.errno_name() == "EMFILE", error.message());
      }
    }
    CHECK_MESSAGE(free > 0, operation.first);
  }
  CHECK(files.names() == "tree");
  set_limit(std::nullopt);
}

TEST_CASE_FIXTURE(Drained, "with no descriptor left, a caller is told so, and the agent rests") {
  const Agent second(loop.executor(), socket, impatient());
  leave(0);
  const Error refusal = loop.failure(second.ping());
  CHECK(refusal.name() == "too_many_clients");
  CHECK(refusal.message() == Contains("no descriptor left"));
  CHECK(loop.wait(agent.status()).pid == program.pid());

  // Now not even the spare one is of use, so the caller has to wait.
  set_limit(3);
  auto waiting = loop.start(second.ping());
  loop.wait(agent.ping());
  wait_until_asleep();
  set_limit(std::nullopt);
  CHECK_NOTHROW(waiting.get());
}

TEST_CASE_FIXTURE(Drained, "with no descriptor left, a kill still finds the whole tree") {
  Process process = spawn(Command::shell("setsid sh -c 'echo $$; exec sleep 600' & wait"));
  const Watch child(std::stoi(read(process)));
  leave(0);
  loop.wait(process.signal(Signal("KILL").tree()));
  CHECK(child.ends());
  set_limit(std::nullopt);
}

TEST_CASE_FIXTURE(Drained, "with no descriptor left, a kill finds what a command left running") {
  const Watch child(
      std::stoi(loop.wait(agent.exec(Command::shell("sleep 600 & echo $!"))).out.str()));
  const std::string name = loop.wait(agent.jobs()).at(0).job;
  leave(0);
  loop.wait(agent.call("exec.signal", params("job", name, "signal", "KILL", "background", true)));
  CHECK(child.ends());
  set_limit(std::nullopt);
}

TEST_CASE("a key file that there is no descriptor to read is not taken for a refusal") {
  const Folder folder;
  const PrivateKey key = PrivateKey::generate();
  folder.write("keys", "ssh-ed25519 " + key.public_key().word());
  Drained guest({"--authorized-keys", folder / "keys"}, {BELLHOP_AGENT}, ConnectOptions().key(key));
  const Agent owner(guest.loop.executor(), guest.socket, impatient().key(key));
  guest.leave(1);
  CHECK(guest.loop.failure(owner.ping()).name() == "too_many_clients");
  guest.set_limit(std::nullopt);
  CHECK_NOTHROW(guest.loop.wait(owner.status()));
}

}  // namespace
}  // namespace bellhop::test
